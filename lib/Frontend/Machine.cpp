//===- Machine.cpp - From machines to compositions ------------------------===//

#include "Units.h"
#include "fvs/IR/Composition.h"

using namespace fvs;
using namespace fvs::frontend;
using llvm::BitVector;

/// How large and how deep a machine may be, with those it uses written out.
static constexpr uint64_t MaxTerms = 100'000, MaxDepth = 1000;

namespace {

class MachineLowering {
public:
  MachineLowering(Sema &S, ArrayRef<const Node *> Decls) : S(S) {
    for (const Unit *U : S.M.all<Unit>())
      Units[U->Name].Made = U;
    for (const Node *Decl : Decls) {
      if (Units.contains(Decl->Text))
        S.error(Decl->nameLoc(), "there is already a rule or a system named '" +
                                     Decl->Text + "'");
      Units[Decl->Text].Decl = Decl;
    }
    // Automata in other formats come with events of their own.
    for (const Event *E : S.M.Symbols.events())
      S.Values.try_emplace(E->Name, Symbol{.K = Symbol::Kind::Event,
                                           .IsGiven = true,
                                           .Name = E->Name,
                                           .Loc = E->Loc,
                                           .Ev = E});
  }
  /// Null after an error.
  const Unit *resolve(StringRef Name, Location Use);

private:
  using Result = std::optional<Term>;
  struct Extent {
    uint64_t Terms = 1, Depth = 1;
  };
  struct Entry {
    /// A machine that has yet to be lowered.
    const Node *Decl = nullptr;
    const Unit *Made = nullptr;
    bool IsBusy = false;
    Extent Size;
  };

  std::nullopt_t fail(Location Loc, const Twine &Message) {
    S.error(Loc, Message);
    return std::nullopt;
  }
  Result lower(const Node &N, const Scope &In);
  Result lowerLet(const Node &N, Scope In);
  Result lowerOperators(const Node &N, const Scope &In);
  Result lowerSuffixes(const Node &N, const Scope &In);
  bool lowerTimes(const Node &N, Term &T);
  Result lowerAtom(const Node &N, const Scope &In);
  Result lowerName(const Node &N, const Scope &In);
  Result lowerReference(const Node &Name, const Node &N, const Scope &In);
  Term anySteps(Location Loc);
  const Expr *labelOf(const Term &T);
  Extent measure(const Term &T);
  BitVector namedIn(const Term &T);
  void warnOfMistakes(const Term &T);

  Sema &S;
  llvm::StringMap<Entry> Units;
  llvm::DenseMap<const Unit *, BitVector> Named;
  StringRef Current;
};

} // namespace

Term MachineLowering::anySteps(Location Loc) {
  Term One{.K = Term::Step,
           .Loc = Loc,
           .Test = ExprBuilder(S.Ctx, Loc).boolean(true)};
  return {Term::Repeat, Loc, {One}};
}

/// Makes \p T the one operand of a new term.
static void wrap(Term &T, Term::Kind K, Location Loc) {
  Term Outer{K, Loc};
  Outer.Operands.push_back(std::move(T));
  T = std::move(Outer);
}

MachineLowering::Result MachineLowering::lowerLet(const Node &N, Scope In) {
  std::vector<const Variable *> Vars;
  if (!S.bindFields(N, In, Vars))
    return std::nullopt;
  if (Vars.size() > MaxNesting)
    return fail(N.loc(), "this binds too many names");
  Result T = lower(*N.Children.back(), In);
  if (T)
    for (const Variable *V : llvm::reverse(Vars)) {
      wrap(*T, Term::Let, N.loc());
      T->Var = V;
    }
  return T;
}

MachineLowering::Result MachineLowering::lowerOperators(const Node &N,
                                                        const Scope &In) {
  Term::Kind K = N.K == Node::PermutedTerm ? Term::Permutation
                 : N.K == Node::ChoiceTerm ? Term::Choice
                                           : Term::Sequence;
  Term Whole{K, N.loc()};
  bool IsGood = true;
  unsigned Depth = 0;
  for (const Node *Child : N.Children) {
    if (Child->K != Node::Word) {
      Result Operand = lower(*Child, In);
      IsGood &= Operand.has_value();
      Whole.Operands.push_back(Operand ? std::move(*Operand) : Term());
    } else if (Child->is("->")) {
      Whole.Operands.push_back(anySteps(Child->loc()));
    } else if (N.K == Node::ParallelTerm) {
      K = Child->is("||")    ? Term::Synchronous
          : Child->is("|?|") ? Term::Shared
                             : Term::Interleaved;
      if (Whole.Operands.size() == 1)
        Whole = {K, Child->loc(), std::move(Whole.Operands)};
      else if (K != Whole.K && ++Depth > MaxNesting)
        return fail(Child->loc(), "this nests too deep");
      else if (K != Whole.K)
        wrap(Whole, K, Child->loc());
    }
  }
  if (!IsGood)
    return std::nullopt;
  if (K == Term::Permutation && Whole.Operands.size() > Term::MaxPermuted)
    return fail(N.loc(),
                "'&' joins at most " + Twine(Term::MaxPermuted) + " operands");
  return std::move(Whole.Operands.size() == 1 ? Whole.Operands[0] : Whole);
}

bool MachineLowering::lowerTimes(const Node &N, Term &T) {
  auto Read = [&](const Node &Bound, uint32_t &Count) {
    const Expr *E =
        S.convertNow(Bound, {}, S.Ctx.rangeType(0, Term::Unbounded - 1));
    if (E && E->K != Expr::Constant)
      E = S.error(Bound.loc(), "a number of repetitions must be a constant");
    Count = E ? E->Imm : 0;
    return E;
  };
  const Node *Upper = N.find(Node::UpperBound);
  if (!Read(*N.expression(), T.Min))
    return false;
  if (!Upper)
    T.Max = T.Min;
  else if (Upper->expression() && !Read(*Upper->expression(), T.Max))
    return false;
  if (T.Min > T.Max)
    S.error(N.loc(), "the least number of repetitions is above the greatest");
  return T.Min <= T.Max;
}

MachineLowering::Result MachineLowering::lowerSuffixes(const Node &N,
                                                       const Scope &In) {
  if (N.Children.size() > MaxNesting)
    return fail(N.loc(), "this nests too deep");
  Result T = lower(*N.Children[0], In);
  if (!T)
    return T;
  for (const Node *Suffix : N.Children.drop_front()) {
    wrap(*T, Suffix->K == Node::Offers ? Term::Offering : Term::Repeat,
         N.loc());
    T->Min = Suffix->is("+");
    T->Max = Suffix->is("?") ? 1 : Term::Unbounded;
    if (Suffix->K == Node::Times && !lowerTimes(*Suffix, *T))
      return std::nullopt;
    for (const Node *Name : Suffix->all(Node::Name)) {
      T->Events.push_back(S.findEvent(Name->Text, Name->loc()));
      if (!T->Events.back()) {
        S.unknownName(*Name, "event", {});
        return std::nullopt;
      }
    }
  }
  return T;
}

/// The label of a step, or of a choice of steps; null for anything else.
const Expr *MachineLowering::labelOf(const Term &T) {
  if (T.K != Term::Choice)
    return T.Test;
  SmallVector<const Expr *> Labels;
  for (const Term &Operand : T.Operands)
    Labels.push_back(labelOf(Operand));
  return llvm::is_contained(Labels, nullptr)
             ? nullptr
             : ExprBuilder(S.Ctx, T.Loc).test(Expr::Or, Labels);
}

MachineLowering::Result MachineLowering::lowerAtom(const Node &N,
                                                   const Scope &In) {
  if (N.has("..."))
    return anySteps(N.loc());
  const Node &Inner = *N.Children.back();
  Result T = Inner.isExpression() ? lowerName(Inner, In) : lower(Inner, In);
  if (!T || !N.has("!"))
    return T;
  const Expr *Test = labelOf(*T);
  if (!Test)
    return fail(N.loc(), "'!' takes a step, or a choice of steps");
  return Term{.K = Term::Step,
              .Loc = N.loc(),
              .Test = ExprBuilder(S.Ctx, N.loc()).test(Expr::Not, Test)};
}

MachineLowering::Result MachineLowering::lowerName(const Node &N,
                                                   const Scope &In) {
  if (N.is("_"))
    return anySteps(N.loc()).Operands[0];
  const Node *Name = &N;
  while (Name->K != Node::Reference)
    Name = Name->expression();
  const Symbol *Sym = Sema::find(S.Values, Name->Text);
  bool IsLabel =
      Sym && (Sym->K == Symbol::Kind::Event || Sym->K == Symbol::Kind::Let);
  if (Units.contains(Name->Text) && !IsLabel)
    return lowerReference(*Name, N, In);
  if (Units.contains(Name->Text) && Name->Text != Current)
    return fail(Name->loc(), "'" + Name->Text + "' is both " + Sym->describe() +
                                 " and a system or a rule; rename one");
  if (!IsLabel) {
    S.unknownName(*Name, "event or system", In, llvm::to_vector(Units.keys()));
    return std::nullopt;
  }
  Scope Label = In;
  Label.May = ReadsEvents;
  const Expr *Test = S.test(N, Label);
  if (!Test || !S.checkSize(Test, N.loc()))
    return std::nullopt;
  return Term{.K = Term::Step, .Loc = N.loc(), .Test = Test};
}

MachineLowering::Result MachineLowering::lowerReference(const Node &Name,
                                                        const Node &N,
                                                        const Scope &In) {
  if (&N != &Name && (N.K != Node::Call || N.expression() != &Name))
    return fail(N.loc(), "'" + Name.Text +
                             "' is not an event, so only arguments may follow");
  Term T{.Loc = N.loc(), .Target = resolve(Name.Text, Name.loc())};
  if (!T.Target)
    return std::nullopt;
  ArrayRef<const Variable *> Params;
  if (const auto *Machine = dyn_cast<Composition>(T.Target))
    Params = Machine->Params;
  SmallVector<const Expr *> Args;
  if (!S.lowerArguments(Params, {Name, N.find(Node::Arguments), false, N.loc()},
                        In, Args))
    return std::nullopt;
  llvm::append_range(T.Args, Args);
  return T;
}

MachineLowering::Result MachineLowering::lower(const Node &N, const Scope &In) {
  Sema::Descent Level(S, N.loc());
  if (!Level)
    return std::nullopt;
  switch (N.K) {
  case Node::LetTerm:
    return lowerLet(N, In);
  case Node::RepeatedTerm:
    return lowerSuffixes(N, In);
  case Node::AtomTerm:
    return lowerAtom(N, In);
  default:
    return lowerOperators(N, In);
  }
}

MachineLowering::Extent MachineLowering::measure(const Term &T) {
  Extent Inside = T.Target ? Units[T.Target->Name].Size : Extent{0, 0};
  for (const Term &Operand : T.Operands) {
    Extent Size = measure(Operand);
    Inside = {Inside.Terms + Size.Terms, std::max(Inside.Depth, Size.Depth)};
  }
  return {Inside.Terms + 1, Inside.Depth + 1};
}

/// The events that the systems inside \p T offer, whatever slices them.
BitVector MachineLowering::namedIn(const Term &T) {
  BitVector Events(S.M.Symbols.events().size());
  T.forEachReference([&](const Term &Use) {
    if (isa<Composition>(Use.Target))
      Events |= Named.lookup(Use.Target);
    else if (Use.Target->isSystem())
      Events |= Use.offers(S.M.Symbols);
  });
  return Events;
}

void MachineLowering::warnOfMistakes(const Term &T) {
  const Alphabet &Symbols = S.M.Symbols;
  if (T.K == Term::Synchronous && T.offers(Symbols).none())
    S.warning(T.Loc, "the sides of '||' share no event, so no step is "
                     "possible; '|?|' and '|||' let each take its own");
  if (T.K != Term::Shared)
    return;
  BitVector Offered = T.offers(Symbols);
  for (const Term &Side : T.Operands) {
    BitVector Dropped = namedIn(Side);
    Dropped.reset(Side.offers(Symbols));
    Dropped &= Offered;
    if (Dropped.none())
      continue;
    StringRef Name = Symbols.events()[Dropped.find_first()]->Name;
    S.warning(Side.Loc, "this slice no longer offers '" + Name +
                            "', so the other side of '|?|' is free to take "
                            "it; 'offers {" +
                            Name + "}' would block it");
  }
}

const Unit *MachineLowering::resolve(StringRef Name, Location Use) {
  Entry &Known = Units[Name];
  if (Known.IsBusy)
    return S.error(Use, "'" + Name + "' is defined in terms of itself");
  const Node *Decl = std::exchange(Known.Decl, nullptr);
  if (!Decl)
    return Known.Made;
  llvm::SaveAndRestore Busy(Known.IsBusy, true);
  llvm::SaveAndRestore Outer(Current, Name);
  auto Machine = std::make_unique<Composition>();
  Machine->Name = Decl->Text;
  Machine->Loc = Decl->nameLoc();
  Scope In{.Place = "a machine"};
  if (!S.bindFields(*Decl, In, Machine->Params))
    return nullptr;
  Result Root = lower(*Decl->Children.back(), In);
  if (!Root)
    return nullptr;
  Known.Size = measure(*Root);
  if (Known.Size.Terms > MaxTerms || Known.Size.Depth > MaxDepth)
    return S.error(Machine->Loc, "with the machines that it uses, '" + Name +
                                     "' has more than " + Twine(MaxTerms) +
                                     " terms, or nests more than " +
                                     Twine(MaxDepth) + " deep");
  Root->walk([&](const Term &T) { warnOfMistakes(T); });
  BitVector Events = namedIn(*Root);
  Named[Machine.get()] = std::move(Events);
  Machine->Root = std::move(*Root);
  Machine->deriveInterface(S.M.Symbols);
  return Known.Made = &S.M.add(std::move(Machine));
}

void frontend::lowerMachines(Sema &S, ArrayRef<const Node *> Decls) {
  if (Decls.empty())
    return;
  MachineLowering Lowering(S, Decls);
  for (const Node *Decl : Decls)
    Lowering.resolve(Decl->Text, Decl->nameLoc());
}
