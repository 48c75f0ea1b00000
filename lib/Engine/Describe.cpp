//===- Describe.cpp - A state, in the user's own terms --------------------===//
//
// Frontends name the variables that they make `$m` (whether m was sent),
// `$m.x`, `B.u` (a nonterminal's parameter) and `m.x` (an earlier step of a
// production).
//
//===----------------------------------------------------------------------===//

#include "fvs/Engine/Describe.h"
#include "fvs/Engine/LowerNetwork.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

/// Adds "place = value" for each smallest part in which the values differ.
static void describeChange(Context &Ctx, const std::string &Place,
                           const Type &T, Value Old, Value New,
                           std::vector<std::string> &Parts) {
  if (Old == New)
    return;
  if (T.K != Type::Map || !Ctx.canList(*T.Key)) {
    Parts.push_back(Place + " = " + Ctx.str(T, New));
    return;
  }
  for (Value Key : Ctx.allValues(*T.Key))
    describeChange(Ctx, Place + "[" + Ctx.str(*T.Key, Key) + "]", *T.Element,
                   Ctx.lookup(T, Old, Key), Ctx.lookup(T, New, Key), Parts);
}

/// Whether \p V is a message's field or a nonterminal's parameter that is kept
/// in a list, which is empty while it has no value.
static bool isOptional(const Variable &V) {
  bool HasOpaque = false;
  V.Ty->walk([&](const Type &T) { HasOpaque |= T.K == Type::Opaque; });
  return HasOpaque && V.Name.contains('.') && V.Ty->K == Type::List &&
         V.Ty->Low == 0 && V.Ty->High == 1;
}

static std::string valueOf(Context &Ctx, const Variable &V, Value Val) {
  return isOptional(V) ? Ctx.str(*V.Ty->Element, Ctx.parts(Val)[0])
                       : Ctx.str(*V.Ty, Val);
}

std::string fvs::describeState(Context &Ctx, StringRef Control,
                               ArrayRef<const Variable *> Slots,
                               ArrayRef<Value> Now, ArrayRef<Value> Before) {
  // In a machine or a composition, a dot follows an operand or a peer.
  bool DotsAreOurs = !Control.empty() && !Control.starts_with('#');
  bool HasMoved = Before.empty() || Before[0] != Now[0];
  std::vector<std::string> Params, Parts;
  for (size_t I = 1; I != Slots.size(); ++I) {
    const Variable &V = *Slots[I];
    bool IsNew = Before.empty() || Before[I] != Now[I];
    if (V.Name.empty() || (isOptional(V) && !Now[I]))
      continue;
    auto [Owner, Field] = V.Name.split('.');
    size_t Dollar = V.Name.find('$');
    if (DotsAreOurs && Owner == Control && !Field.empty()) {
      Params.push_back(Field.str() + " = " + valueOf(Ctx, V, Now[I]));
      HasMoved |= IsNew;
    } else if (Dollar != StringRef::npos || (DotsAreOurs && !Field.empty())) {
      // Only a value other than the first one is sure to have been given.
      if (Before.empty() && Now[I] != Ctx.defaultValue(*V.Ty) &&
          (Dollar == StringRef::npos || V.Name.substr(Dollar).contains('.')))
        Parts.push_back(V.Name.str() + " = " + valueOf(Ctx, V, Now[I]));
    } else if (!Before.empty() && !isOptional(V)) {
      describeChange(Ctx, V.Name.str(), *V.Ty, Before[I], Now[I], Parts);
    } else if (IsNew) {
      Parts.push_back(V.Name.str() + " = " + valueOf(Ctx, V, Now[I]));
    }
  }
  if (HasMoved && !Control.empty())
    Parts.insert(
        Parts.begin(),
        "at " + Control.str() +
            (Params.empty() ? "" : "(" + llvm::join(Params, ", ") + ")"));
  return llvm::join(Parts, ", ");
}

/// \p Lists are the values of the variables of \p Q, and of any that follow.
static std::string describeQueue(Context &Ctx, const Network &N,
                                 const Wiring::Queue &Q,
                                 ArrayRef<Value> Lists) {
  std::string Text =
      (Q.IsMailbox ? "" : "from " + N.Members[Q.Ends.From].name(Ctx) + " ") +
      "to " + N.Members[Q.Ends.To].name(Ctx) + ":";
  SmallVector<size_t> FirstList = {1}, Taken(Q.Carries.size());
  for (const Event *Ev : Q.Carries)
    FirstList.push_back(FirstList.back() + Ev->Params.size());
  for (Value Kind : Ctx.parts(Lists[0])) {
    Step Sent = {Q.Carries[Kind]};
    for (size_t I : llvm::seq(FirstList[Kind], FirstList[Kind + 1]))
      Sent.Args.push_back(Ctx.parts(Lists[I])[Taken[Kind]]);
    ++Taken[Kind];
    Text += " " + Sent.str(Ctx);
  }
  return Text;
}

std::string fvs::describeNetwork(Context &Ctx, const Network &N,
                                 ArrayRef<const Variable *> Slots,
                                 ArrayRef<Value> Now) {
  SmallVector<std::string> Parts;
  size_t At = 1;
  for (const Member &Own : N.Members) {
    Parts.push_back(Own.name(Ctx) + " at " +
                    Own.Body->States[Now[At]].Name.str());
    // The member's control state stands in for slot 0.
    size_t Size = 1 + Own.Body->Variables.size();
    std::string Data =
        describeState(Ctx, "", Slots.slice(At, Size), Now.slice(At, Size), {});
    if (!Data.empty())
      Parts.push_back(Data);
    At += Size;
  }
  bool IsPairwise = llvm::none_of(Slots.drop_front(At), [](const Variable *V) {
    return V->Name.starts_with("->");
  });
  Wiring Wires(Ctx, N, IsPairwise);
  for (const Wiring::Queue &Q : Wires.Queues) {
    if (!Ctx.parts(Now[At]).empty())
      Parts.push_back(describeQueue(Ctx, N, Q, Now.drop_front(At)));
    ++At;
    for (const Event *Ev : Q.Carries)
      At += Ev->Params.size();
  }
  return llvm::join(Parts, ", ");
}
