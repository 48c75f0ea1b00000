//===- WSAT.cpp - The schema and the protocol of a .spec file -------------===//
//
// XPath shares few tokens with our own languages (`//` starts no comment), and
// one look at a token decides every rule, so this descends by hand.
//
//===----------------------------------------------------------------------===//

#include "fvs/WSAT/WSAT.h"
#include "XPath.h"
#include "fvs/IR/Walk.h"
#include "fvs/Support/Diagnostics.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

using namespace fvs;
using namespace fvs::wsat;

static constexpr uint64_t MaxNodes = 1000;

namespace {

class SpecReader {
public:
  SpecReader(Module &M, StringRef Text, const Type *Int)
      : M(M), Ctx(M.Ctx), In(Text), Int(Int), Paths(Ctx, In, Latest) {}
  Error read(StringRef Name);

private:
  struct Message {
    const Event *Ev = nullptr;
    const Element *Def = nullptr;
    /// Made when `$m` is first read: a flag, and then each parameter.
    SmallVector<const Variable *> Slots;
    const Node *Root = nullptr;
  };

  void list(StringRef Keyword, function_ref<void()> Item);
  template <typename T>
  T *find(llvm::StringMap<T> &Table, StringRef Name, StringRef What);
  Element readElement(const std::string &Owner, unsigned Depth);
  void setTypes(Element &E, const std::string &Name, bool IsRoot);
  void readMessage();
  void readSchema();
  const Node *latest(StringRef Name);
  void readUpdate(const Message &Sent, const Node &Root, Transition &T,
                  SmallVectorImpl<const Expr *> &Tests);
  void readTransition();
  void readProtocol();
  void trackLatest();

  Module &M;
  Context &Ctx;
  Scanner In;
  const Type *Int;
  std::function<const Node *(StringRef)> Latest = [this](StringRef Name) {
    return latest(Name);
  };
  XPath Paths;
  llvm::StringMap<const Peer *> Peers;
  llvm::StringMap<Element> Types;
  llvm::StringMap<Message> Messages;
  llvm::StringMap<StateId> States;
  std::unique_ptr<GuardedAutomaton> A = std::make_unique<GuardedAutomaton>();
};

} // namespace

/// `Keyword { item, item }`.
void SpecReader::list(StringRef Keyword, function_ref<void()> Item) {
  In.expect(Keyword);
  In.expect("{");
  while (In.ok() && In.peek() != "}") {
    Item();
    if (In.peek() != "}" && !In.accept(","))
      In.unexpected("',' or '}'");
  }
  In.expect("}");
}

template <typename T>
T *SpecReader::find(llvm::StringMap<T> &Table, StringRef Name, StringRef What) {
  if (auto It = Table.find(Name); It != Table.end())
    return &It->second;
  In.fail(Name, "unknown " + What + " '" + Name + "'" +
                    suggest(Name, llvm::to_vector(Table.keys())));
  return nullptr;
}

/// An alternative of a choice is a list, which is empty unless it is chosen.
void SpecReader::setTypes(Element &E, const std::string &Name, bool IsRoot) {
  Type Record = {.K = Type::Record, .Loc = locationOf(E.Name)};
  llvm::StringSet<> Seen;
  for (Element &Child : E.Children) {
    if (!Seen.insert(Child.Name).second)
      In.fail(Child.Name, "'" + E.Name + "' has two elements named '" +
                              Child.Name + "'; give one a {min, max} instead");
    Child.FieldTy =
        E.IsChoice || Child.Min != 1 || Child.Max != 1
            ? Ctx.listType(Child.Ty, E.IsChoice ? 0 : Child.Min, Child.Max)
            : Child.Ty;
    Record.Fields.push_back({Child.Name, Child.FieldTy});
    E.Size += Child.Size * Child.Max;
  }
  if (E.Size > MaxNodes)
    In.fail(E.Name, "'" + E.Name + "' can have more than " + Twine(MaxNodes) +
                        " nodes");
  std::string Unique = Name;
  while (
      llvm::any_of(M.Types, [&](const Type *T) { return T->Name == Unique; }))
    Unique += '_';
  Record.Name = Ctx.save(Unique);
  E.Ty = Ctx.create(std::move(Record));
  // The fields of a root are the parameters of its messages.
  if (!IsRoot)
    M.Types.push_back(E.Ty);
}

Element SpecReader::readElement(const std::string &Owner, unsigned Depth) {
  Element E = {In.name("the name of an element"), Int};
  if (Depth > XPath::MaxNesting)
    In.fail(E.Name, "elements nest too deep");
  std::string Name = (Depth ? Owner + "_" : "") + E.Name.str();
  In.expect("[");
  if (In.accept("xsd")) {
    In.expect(":");
    if (In.accept("bool") || In.accept("boolean"))
      E.Ty = Ctx.boolType();
    else if (!In.accept("int"))
      In.unexpected("'int' or 'bool'");
  } else if (In.ok()) {
    E.Children.push_back(readElement(Name, Depth + 1));
    E.IsChoice = In.peek() == "|";
    while (In.accept(E.IsChoice ? "|" : ","))
      E.Children.push_back(readElement(Name, Depth + 1));
    if (In.ok())
      setTypes(E, Name, !Depth);
  }
  In.expect("]");
  if (StringRef Open = In.peek(); In.accept("{")) {
    E.Min = In.number();
    In.expect(",");
    E.Max = In.number();
    In.expect("}");
    if (E.Min > E.Max || E.Max < 1 || E.Max > Value(MaxNodes))
      In.fail(Open, "expected {min, max} with max from 1 to " +
                        Twine(MaxNodes) + ", and not below min");
    if (!Depth && (E.Min != 1 || E.Max != 1))
      In.fail(Open, "a message has exactly one root element");
  }
  return E;
}

void SpecReader::readMessage() {
  StringRef Name = In.name("the name of a message");
  if (M.Symbols.findEvent(Name) || M.Symbols.findSignal(Name))
    In.fail(Name, "'" + Name + "' is declared already");
  In.expect("{");
  const Peer **From = find(Peers, In.name("a peer"), "peer");
  In.expect("->");
  const Peer **To = find(Peers, In.name("a peer"), "peer");
  In.expect(":");
  const Element *Def = find(Types, In.name("a type"), "type");
  In.expect("}");
  if (!In.ok())
    return;
  Event *Ev = Ctx.create(Event{Name, locationOf(Name), {}, {*From}, {*To}});
  if (Def->Ty)
    Ev->Params = Def->Children.empty()
                     ? std::vector<Field>{{Def->Name, Def->Ty}}
                     : Def->Ty->Fields;
  M.Symbols.add(Ev);
  Messages[Name] = {Ev, Def};
}

void SpecReader::readSchema() {
  In.expect("Schema");
  In.expect("{");
  list("PeerList", [&] {
    StringRef Name = In.name("the name of a peer");
    const Peer *Known = Peers[Name] = M.Symbols.findPeer(Name);
    if (Known && Known->IndexTy)
      In.fail(Name, "'" + Name + "' is declared already, as a family");
    if (!Known)
      M.Symbols.add(Peers[Name] = Ctx.create(Peer{Name, locationOf(Name)}));
  });
  In.expect(",");
  if (In.peek() == "TypeList") {
    list("TypeList", [&] {
      Element E = readElement("", 0);
      if (StringRef Name = E.Name;
          !Types.try_emplace(Name, std::move(E)).second)
        In.fail(Name, "the type '" + Name + "' is declared already");
    });
    In.expect(",");
  }
  Types.try_emplace("EmptyType", Element{"EmptyType"});
  list("MessageList", [&] { readMessage(); });
  In.expect("}");
}

const Node *SpecReader::latest(StringRef Name) {
  Message *Read = find(Messages, Name, "message");
  if (!Read || Read->Root)
    return Read ? Read->Root : nullptr;
  ExprBuilder B(Ctx, locationOf(Name));
  auto AddSlot = [&](const Twine &Slot, const Type *Ty) {
    Read->Slots.push_back(Ctx.create(Variable{Ctx.save(Slot.str()), Ty}));
    return B.read(Read->Slots.back());
  };
  const Expr *IsSent = AddSlot("$" + Name, Ctx.boolType());
  auto IfSent = [&](const Expr *Val) {
    Expr *Failure = B.make(Expr::Fail, Val->Ty);
    Failure->Text = Ctx.save(
        ("'$" + Name + "' is read before any '" + Name + "' was sent").str());
    return B.make(Expr::Conditional, Val->Ty, {IsSent, Val, Failure});
  };
  SmallVector<const Expr *> Params;
  for (const Field &F : Read->Ev->Params)
    Params.push_back(IfSent(AddSlot("$" + Name + "." + F.Name, F.Ty)));
  Node *Root = Paths.unfold(*Read->Def, Params);
  Root->Sent = IfSent(B.boolean(true));
  return Read->Root = Root;
}

/// An update constrains the message that is sent, and leaves the rest of it
/// free. Of the values that select a node, the last wins.
void SpecReader::readUpdate(const Message &Sent, const Node &Root,
                            Transition &T,
                            SmallVectorImpl<const Expr *> &Tests) {
  In.expect("$");
  if (StringRef Name = In.name("a message"); Name != Sent.Ev->Name)
    In.fail(Name, "this transition sends '" + Sent.Ev->Name +
                      "', and can update no other message");
  In.expect("[");
  llvm::MapVector<const Node *, const Expr *> Wanted;
  do {
    StringRef First = In.peek();
    Items Places = Paths.read(&Root);
    StringRef Operator = In.peek();
    In.expect(":=");
    Items Values = Paths.read();
    ExprBuilder B(Ctx, locationOf(Operator));
    for (const Item &Place : Places) {
      const Node *Top = Place.At;
      while (Top && Top->Parent)
        Top = Top->Parent;
      if (Top != &Root || !Place.Val)
        return In.fail(First, "only an xsd:int or xsd:bool of the message that "
                              "is sent can be assigned");
      for (const Item &V : Values) {
        if (!V.Val || !areCompatible(*V.Val->Ty, *Place.Val->Ty))
          return In.fail(
              Operator,
              "'" + Place.At->Def->Name + "' takes " +
                  (Place.Val->Ty->isInteger() ? "a number" : "a truth value"));
        const Expr *&Test = Wanted[Place.At];
        const Expr *Val = isSubtype(*V.Val->Ty, *Place.Val->Ty)
                              ? V.Val
                              : Paths.make(Expr::Convert, Place.Val->Ty, V.Val);
        const Expr *IsEqual = Paths.test(Expr::Equal, {Place.Val, Val});
        const Expr *When = Paths.both(Place.When, V.When);
        Test = When ? Paths.test(Expr::Conditional,
                                 {When, IsEqual, Test ? Test : B.boolean(true)})
                    : IsEqual;
      }
    }
  } while (In.accept(","));
  In.expect("]");
  for (auto [At, Test] : Wanted)
    if (Test->K == Expr::Equal && At->Val->K == Expr::Argument)
      T.Args[At->Val->Imm] = Test->Ops[1];
    else
      Tests.push_back(Test);
}

void SpecReader::readTransition() {
  StringRef Name = In.name("the name of a transition");
  In.expect("{");
  const StateId *From = find(States, In.name("a state"), "state");
  In.expect("->");
  const StateId *To = find(States, In.name("a state"), "state");
  In.expect(":");
  const Message *Sent = find(Messages, In.name("a message"), "message");
  for (StringRef Token : {",", "Guard", "{"})
    In.expect(Token);
  if (!In.ok())
    return;
  Transition T = {*From, *To, locationOf(Name), Sent->Ev};
  ExprBuilder B(Ctx, T.Loc);
  SmallVector<const Expr *> Tests = {Paths.truth(Paths.read())}, Params;
  for (unsigned I = 0; I != T.Ev->Params.size(); ++I)
    Params.push_back(B.argument(T.Ev, I));
  T.Args.resize(Params.size());
  const Node *Root = Paths.unfold(*Sent->Def, Params, &Tests);
  if (In.accept("=>"))
    readUpdate(*Sent, *Root, T, Tests);
  In.expect("}");
  In.expect("}");
  if (const Expr *Guard = B.conjunction(Tests); !Guard->isTrue())
    T.Guard = Guard;
  A->Transitions.push_back(std::move(T));
}

void SpecReader::readProtocol() {
  if (!In.accept("GProtocol") && !In.accept("SProtocol"))
    In.expect("Protocol");
  In.expect("{");
  list("States", [&] {
    StringRef Name = In.name("the name of a state");
    if (States.try_emplace(Name, A->States.size()).second)
      A->States.push_back({Name, locationOf(Name)});
  });
  for (StringRef Token : {",", "InitialState", "{"})
    In.expect(Token);
  if (const StateId *S = find(States, In.name("a state"), "state"))
    A->States[*S].IsStart = true;
  In.expect("}");
  In.expect(",");
  list("FinalStates", [&] {
    if (const StateId *S = find(States, In.name("a state"), "state"))
      A->States[*S].Final = ExprBuilder(Ctx).boolean(true);
  });
  In.expect(",");
  list("TransitionRelation", [&] { readTransition(); });
  In.expect("}");
}

/// Keeps the parts of the latest messages that something reads.
void SpecReader::trackLatest() {
  llvm::DenseSet<const Variable *> Read;
  llvm::DenseSet<const Event *> Sent;
  ExprBuilder B(Ctx);
  for (Transition &T : A->Transitions) {
    forEachExpr(T, [&](const Expr *&Root) {
      Root->walk([&](const Expr &E) { Read.insert(E.Var); });
    });
    Sent.insert(T.Ev);
  }
  for (Transition &T : A->Transitions)
    for (auto [Index, Slot] : llvm::enumerate(Messages[T.Ev->Name].Slots))
      if (Read.contains(Slot))
        T.Body.push_back(
            {Stmt::Assign, T.Loc, B.read(Slot),
             Index ? B.argument(T.Ev, Index - 1) : B.boolean(true)});
  for (const Event *Ev : M.Symbols.events()) {
    if (Sent.contains(Ev))
      A->Shows.Offers.push_back(Ev);
    for (const Variable *Slot : Messages[Ev->Name].Slots)
      if (Read.contains(Slot))
        A->Variables.push_back(
            {Slot, B.constant(Slot->Ty, Ctx.defaultValue(*Slot->Ty))});
  }
}

Error SpecReader::read(StringRef Name) {
  A->Name = Ctx.save(Name);
  A->Loc = locationOf(In.peek());
  if (M.findUnit(Name))
    In.fail(In.peek(), "there is already a system named '" + Name + "'");
  if (!In.accept("Topdown") && !In.accept("Conversation"))
    In.unexpected("'Topdown' or 'Conversation'");
  In.expect("{");
  readSchema();
  In.expect(",");
  readProtocol();
  In.expect("}");
  if (!In.peek().empty())
    In.unexpected("the end of the file");
  if (In.ok()) {
    trackLatest();
    M.add(std::move(A));
  }
  return In.takeError();
}

Error fvs::readWSAT(Module &M, StringRef Name, StringRef Text,
                    StringRef IntRange) {
  auto [First, Last] = (IntRange.empty() ? "0..1" : IntRange).split("..");
  if (!IntRange.empty() && !IntRange.contains(".."))
    Last = std::exchange(First, "0");
  int32_t Low = 0, High = 0;
  if (First.trim().getAsInteger(10, Low) ||
      Last.trim().getAsInteger(10, High) || Low > High)
    return inputError("--int-range takes a range such as 0..3, not '" +
                      IntRange + "'");
  return SpecReader(M, Text, M.Ctx.rangeType(Low, High)).read(Name);
}
