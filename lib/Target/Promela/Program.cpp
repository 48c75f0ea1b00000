//===- Program.cpp - A system, as guarded assignments ---------------------===//

#include "Program.h"

using namespace fvs;
using namespace fvs::promela;

Program::Program(Module &M, unsigned Capacity) : Data(M, Capacity) {
  Defines = comment("The values of 'event'") + "\n";
  for (const Event *E : M.Symbols.events())
    Codes.push_back(define(identifier("e_", E->Name), Codes.size(), E->Name));
  static constexpr std::pair<StringRef, StringRef> Moments[] = {
      {"OTHER", "a step with no declared event"},
      {"INTERNAL", "a step that is in no trace"},
      {"READY", "a start state, before any step"},
      {"STOPPED", "the run has ended in a final state"},
      {"DEADLOCK", "the run has no step left"},
      {"ERROR", "the run has met an error in the model"},
      {"OVERFLOW", "the data has outgrown its capacity"},
      {"STARTING", "before a start state is chosen"}};
  for (auto [Name, Remark] : Moments)
    Codes.push_back(define(Name, Codes.size(), Remark));
  Variables = (Codes.size() <= 256 ? "byte" : "int") +
              std::string(" event = STARTING; /* the latest step */\n");
  EventCell = cell("event", 0, Codes.size() - 1);
}

const std::vector<Stored> &Program::arguments(const Event &E) {
  if (!Arguments.contains(&E)) {
    std::vector<Stored> &List = Arguments[&E];
    for (const Field &F : E.Params)
      List.push_back(
          {F.Ty, declare(*F.Ty, identifier("arg_", E.Name + "_" + F.Name))});
  }
  return Arguments[&E];
}

Stored Program::signal(const Signal &S) {
  if (!Signals.contains(&S)) {
    const Type *T = S.Ty;
    for (const Variable *Param : llvm::reverse(S.Params))
      T = Ctx.mapType(Param->Ty, T);
    Stored New = {T, declare(*T, identifier("signal_", S.Name))};
    if (!ok())
      return New;
    Signals[&S] = New;
  }
  return Signals[&S];
}

Datum Program::cellsOf(const Dimension &Dim, bool InThisState) {
  auto [T, Cells] = Dim.Ev ? arguments(*Dim.Ev)[Dim.Param] : signal(*Dim.Sig);
  if (InThisState)
    Cells = Defined[Dim.Sig];
  for (Value Arg : Dim.Args) {
    Cells = part(*T, Cells, datum(*T->Key, Arg));
    T = T->Element;
  }
  for (Value Index : Dim.Path)
    Cells = Datum(Cells.Parts[Index]);
  return Cells;
}

void Program::declareControl(ArrayRef<std::string> Names) {
  ControlNames = Names;
  if (Names.size() <= 1) {
    Control = constant(0);
    ControlCodes = {Control};
    return;
  }
  Defines += "\n" + comment("The values of 'state'") + "\n";
  for (auto [I, Name] : llvm::enumerate(Names))
    ControlCodes.push_back(define(identifier("at_", Name), I, Name));
  Control = declare(*Ctx.rangeType(0, Names.size() - 1), "state").Scalar;
}

Term Program::among(ArrayRef<StateId> Sorted) {
  constexpr size_t ShortestRange = 4, MostTests = 256;
  SmallVector<Term> Tests;
  for (size_t I = 0, J = 0; I != Sorted.size() && Tests.size() <= MostTests;
       I = J) {
    while (J != Sorted.size() && Sorted[J] - Sorted[I] == J - I)
      ++J;
    if (J - I >= ShortestRange)
      Tests.push_back(within(Control, Sorted[I], Sorted[J - 1]));
    else
      for (StateId S : Sorted.slice(I, J - I))
        Tests.push_back(at(S));
  }
  if (Tests.size() <= MostTests)
    return any(Tests);
  std::vector<Value> IsMember(ControlCodes.size());
  for (StateId S : Sorted)
    IsMember[S] = true;
  return declareTable("among", std::move(IsMember))(Control->Text);
}

std::function<Term(const Twine &)>
Program::declareTable(const Twine &Name, std::vector<Value> Values) {
  std::string Own = identifier("table_", Name);
  Value Low = *llvm::min_element(Values), High = *llvm::max_element(Values);
  Variables +=
      "hidden int " + Own + "[" + std::to_string(Values.size()) + "];\n";
  NumConstants += Values.size();
  if (NumConstants <= MostConstants)
    Tables.push_back({Own, std::move(Values)});
  else
    giveUp("its tables have more than " + Twine(MostConstants) + " entries");
  return [this, Own, Low, High](const Twine &Index) {
    return cell((Own + "[" + Index + "]").str(), Low, High);
  };
}

void Program::declareKnown(const Signal &S, Term HasValue) {
  if (!HasValue->isTrue())
    Known[&S] = {declare(*Ctx.boolType(), identifier("known_", S.Name)).Scalar,
                 HasValue};
}

void Program::declareFairness(const std::vector<bool> &IsStrong) {
  if (IsStrong.empty())
    return;
  Datum Waiting = declare(
      *Ctx.mapType(Ctx.rangeType(1, IsStrong.size()), Ctx.boolType()),
      "fair_waiting", "whether this step passes a fairness condition over");
  for (size_t I = 0; I != Waiting.Parts.size(); ++I)
    Fair.push_back({IsStrong[I], False, Waiting.Parts[I].Scalar});
  FairTurn = declare(*Ctx.rangeType(0, IsStrong.size()), "fair_turn",
                     "the condition that the round waits for")
                 .Scalar;
}

bool Program::canBe(Moment At) const {
  return PackedEvents.contains(moment(At)) ||
         llvm::any_of(llvm::concat<const Option>(Starts, Steps),
                      [&](const Option &O) { return O.Event == moment(At); });
}

Term Program::named(StringRef Name, Term T) {
  if (TermPrinter::isSmall(T)) {
    Macros += ("#define " + Name + " (" + TermPrinter().print(T) + ")\n").str();
    return cell(Name, 0, 1);
  }
  return Flags.emplace_back(declare(*Ctx.boolType(), Name).Scalar, T).first;
}

void Program::checkChoosable(const Type &Whole) {
  Whole.walk([&](const Type &T) {
    if (T.isInteger() ? uint64_t(T.High) - uint64_t(T.Low) > UINT16_MAX ||
                            std::max(-(T.Low + 1), T.High) >= IntCapacity
                      : T.K == Type::List && slots(T) < T.High)
      giveUp("'" + T.str() + "' has too many values to try one by one");
  });
}

void Program::setTroublesAside() {
  for (Option &O : Steps)
    O.IsAside = true;
  KnownTroubles.clear();
}

void Program::addTrouble(std::vector<Option> &List, const Trouble &T) {
  ++NumTroubles;
  Term Code = moment(T.IsOverflow ? Moment::Overflow : Moment::Error);
  if (!T.When->isFalse() &&
      (&List == &Starts || KnownTroubles.insert({T.When, Code}).second))
    List.push_back({T.Message, T.When, Code});
}
