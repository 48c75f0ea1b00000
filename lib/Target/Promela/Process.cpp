//===- Process.cpp - Writing the system's processes -----------------------===//

#include "Process.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::promela;
using Lines = std::vector<std::string>;

/// SPIN merges at most 256 statements in an `atomic`, and 2047 in a `d_step`.
static constexpr size_t MostMerged = 100, MostInDStep = 1000;
/// A choice among more values counts up to one.
static constexpr uint64_t MostAlternatives = 32;
/// SPIN has a buffer of 64 KB for the text of an `inline`.
static constexpr size_t LongestInline = 30000;
static constexpr size_t LineWidth = 100;

std::vector<Term> promela::trailCells(const Program &P) {
  std::vector<Term> Cells = {P.EventCell, P.Control};
  auto Add = [&](const Stored &S) {
    Data::forEachTerm(S.Cells, [&](Term C) { Cells.push_back(C); });
  };
  for (const auto &Entry : P.Arguments)
    llvm::for_each(Entry.second, Add);
  for (const auto &Entry : P.Signals)
    Add(Entry.second);
  for (const auto &Entry : P.StateVariables)
    Add(Entry.second);
  return Cells;
}

namespace {

class ProcessPrinter {
public:
  ProcessPrinter(Program &P, bool IsTraced, bool ForgetsSteps)
      : P(P), IsTraced(IsTraced), ForgetsSteps(ForgetsSteps), OS(Text) {}
  std::string print(bool IsEndless);

private:
  Lines assign(ArrayRef<Assignment> Writes);
  Lines clear(const Datum &Cells);
  std::string chooseScalar(const Type &T, Term Cell, bool IsSignal);
  void choose(const Type &T, const Datum &Cells, bool IsSignal, Lines &Out);
  Lines beforeStep();
  Lines afterStep(bool IsStart);
  void printDeterministic(ArrayRef<std::string> Statements, unsigned Indent);
  void printOptions(ArrayRef<Option> Options, unsigned Indent);
  void printTables();
  void addEnds(bool IsEndless);
  std::map<unsigned, Term> findTurns();
  void share(Lines &Statements, StringRef Name);
  void printTurn(unsigned Who, Term IsReady);

  Program &P;
  bool IsTraced, ForgetsSteps;
  size_t ScratchSize = 0;
  std::vector<Term> Asked;
  /// What every step does before its option, and after it.
  Lines Before, FreeSignals, After;
  std::string Text;
  llvm::raw_string_ostream OS;
};

} // namespace

/// Statements for simultaneous assignments.
Lines ProcessPrinter::assign(ArrayRef<Assignment> Writes) {
  TermPrinter Terms;
  Lines Now, Deferred;
  llvm::DenseSet<Term> ReadLater;
  for (auto [Cell, Val] : llvm::reverse(Writes)) {
    bool MustWait = ReadLater.contains(Cell);
    (MustWait ? Deferred : Now)
        .push_back(Cell->Text.str() + " = " +
                   (MustWait && !Val->isConstant() ? Terms.save(Val)
                                                   : Terms.print(Val)));
    collect(Val, ReadLater);
  }
  Lines All = std::move(Terms.Statements);
  ScratchSize = std::max(ScratchSize, All.size());
  llvm::append_range(All, llvm::reverse(Now));
  llvm::append_range(All, llvm::reverse(Deferred));
  return All;
}

Lines ProcessPrinter::clear(const Datum &Cells) {
  Lines Out;
  Data::forEachTerm(Cells,
                    [&](Term C) { Out.push_back(C->Text.str() + " = 0"); });
  return Out;
}

std::string ProcessPrinter::chooseScalar(const Type &T, Term Cell,
                                         bool IsSignal) {
  StringRef Name = Cell->Text;
  SmallVector<Term> Values;
  if (!T.isInteger() || uint64_t(T.High) - uint64_t(T.Low) < MostAlternatives) {
    for (Value V : P.valuesOf(T))
      Values.push_back(P.datum(T, V).Scalar);
  } else if (IsSignal && !P.FullyChosen.contains(Cell)) {
    llvm::append_range(Values, P.Cuts[Cell]);
    if (Values.empty())
      Values.push_back(P.constant(std::clamp<Value>(0, Cell->Low, Cell->High)));
  } else {
    return (Name + " = " + Twine(T.Low) + "; do :: break :: " + Name + " < " +
            Twine(T.High) + " -> " + Name + "++ od; skip")
        .str();
  }
  std::string Choice = "if";
  for (Term V : Values)
    Choice += " :: " + Name.str() + " = " + TermPrinter().print(V);
  return Choice + " fi";
}

void ProcessPrinter::choose(const Type &T, const Datum &Cells, bool IsSignal,
                            Lines &Out) {
  if (T.K <= Type::Opaque)
    return Out.push_back(chooseScalar(T, Cells.Scalar, IsSignal));
  if (T.K == Type::List)
    Out.push_back(
        chooseScalar(*P.Ctx.rangeType(T.Low, P.slots(T)), Cells.Scalar, false));
  for (auto [I, Part] : llvm::enumerate(Cells.Parts)) {
    Lines Own;
    choose(T.K == Type::Record ? *T.Fields[I].Ty
           : T.K == Type::Set  ? *P.Ctx.boolType()
                               : *T.Element,
           Part, IsSignal, Own);
    if (T.K != Type::List || Value(I) < T.Low || Own.empty())
      llvm::append_range(Out, Own);
    else
      Out.push_back(("if :: " + Cells.Scalar->Text + " > " + Twine(I) + " -> " +
                     llvm::join(Own, "; ") + " :: else fi")
                        .str());
  }
}

/// Fairness is a round in which each condition has its turn, and keeps it while
/// steps pass the condition over. A run is fair if the rounds never stop. A
/// strong condition counts as enabled for ever once it has been so after
/// `fair_on`, which a fair run can set late enough.
Lines ProcessPrinter::beforeStep() {
  Lines Out;
  for (const auto &Entry : P.Arguments)
    for (const Stored &Arg : Entry.second)
      llvm::append_range(Out, clear(Arg.Cells));
  std::vector<Assignment> Writes;
  for (const auto &[Sig, Place] : P.Signals)
    if (P.Defined.contains(Sig))
      P.store(*Place.Ty, Place.Cells, P.Defined[Sig], Writes);
    else
      llvm::append_range(Out, clear(Place.Cells));
  llvm::append_range(Writes, llvm::make_second_range(P.Known));
  size_t NumStrong = 0;
  for (const Program::Condition &C : P.Fair) {
    Term Waits = C.Enabled;
    if (C.IsStrong) {
      Term Ever = Asked[NumStrong++];
      Waits = P.both(P.cell("fair_on", 0, 1), P.either(Ever, Waits));
      Writes.emplace_back(Ever, Waits);
    }
    Writes.emplace_back(C.Waiting, Waits);
  }
  llvm::append_range(Out, assign(Writes));
  if (!P.Fair.empty())
    Out.push_back("fair_turn = fair_turn % " + std::to_string(P.Fair.size()));
  return Out;
}

Lines ProcessPrinter::afterStep(bool IsStart) {
  Lines Out = assign(P.Flags);
  if (!P.Fair.empty() && !IsStart) {
    Out.push_back(std::string("do :: ") + (Asked.empty() ? "" : "fair_on && ") +
                  "fair_turn < " + std::to_string(P.Fair.size()) +
                  " && !fair_waiting[fair_turn] -> fair_turn++ :: else -> "
                  "break od; skip");
    for (const Program::Condition &C : P.Fair)
      llvm::append_range(Out, clear({C.Waiting}));
  }
  if (IsTraced) {
    std::vector<Term> Cells = trailCells(P);
    for (ArrayRef<Term> Left = Cells; !Left.empty();) {
      std::string Format =
          (Left.size() == Cells.size() ? StepTag : MoreTag).str();
      std::string Operands;
      for (int Room = 12; Room && !Left.empty(); --Room) {
        Format += " %d";
        Operands += ", " + TermPrinter().print(Left.front());
        Left = Left.drop_front();
      }
      Out.push_back(
          (Twine("printf(\"") + Format + "\\n\"" + Operands + ")").str());
    }
  }
  if (ForgetsSteps) {
    Out.push_back("event = (event <= OTHER -> OTHER : event)");
    for (const auto &Entry : P.Arguments)
      for (const Stored &Arg : Entry.second)
        llvm::append_range(Out, clear(Arg.Cells));
    for (const auto &Entry : P.Signals)
      llvm::append_range(Out, clear(Entry.second.Cells));
  }
  return Out;
}

/// Joins statements into lines; each but the first starts at \p Indent.
static std::string fill(ArrayRef<std::string> Statements, size_t Indent) {
  std::string Text;
  size_t Column = Indent;
  for (const std::string &S : Statements) {
    if (!Text.empty()) {
      bool Fits = Column + S.size() + 2 <= LineWidth;
      Text += Fits ? "; " : ";\n" + std::string(Indent, ' ');
      Column = Fits ? Column + 2 : Indent;
    }
    Text += S;
    Column += S.size();
  }
  return Text;
}

void ProcessPrinter::printDeterministic(ArrayRef<std::string> Statements,
                                        unsigned Indent) {
  for (size_t I = 0; I < Statements.size(); I += MostInDStep) {
    (OS << ";\n").indent(Indent) << "d_step {\n";
    OS.indent(Indent + 2) << fill(
        Statements.drop_front(I).take_front(MostInDStep), Indent + 2);
    (OS << '\n').indent(Indent) << '}';
  }
}

void ProcessPrinter::printOptions(ArrayRef<Option> Options, unsigned Indent) {
  OS.indent(Indent) << "if\n";
  for (const Option &O : Options) {
    Lines Body = {"event = " + O.Event->Text.str()};
    if (O.Event == P.moment(Moment::Error) ||
        O.Event == P.moment(Moment::Overflow)) {
      Body.push_back(!IsTraced ? "assert(false)"
                               : ("printf(\"" + TroubleTag + " " +
                                  Twine(P.Messages.size()) + "\\n\")")
                                     .str());
      P.Messages.push_back(O.Remark);
    }
    if (IsTraced && O.Origin)
      Body.push_back(
          ("printf(\"" + OriginTag + " " + Twine(*O.Origin) + "\\n\")").str());
    if (IsTraced && O.OriginOfRow)
      Body.push_back(
          ("printf(\"" + OriginTag + " %d\\n\", " + O.OriginOfRow->Text + ")")
              .str());
    for (const Stored &S : O.Chosen)
      choose(*S.Ty, S.Cells, false, Body);
    Lines Writes = assign(O.Writes);
    if (Writes.size() <= MostMerged)
      llvm::append_range(Body, std::exchange(Writes, {}));
    if (!O.Remark.empty())
      OS.indent(Indent) << comment(O.Remark) << '\n';
    std::string Guard = O.Guard ? TermPrinter().print(O.Guard) : "else";
    std::string Effect = fill(Body, Indent + 5);
    OS.indent(Indent) << ":: " << Guard << " ->";
    if (Indent + Guard.size() + Effect.size() + 7 <= LineWidth)
      OS << ' ' << Effect;
    else
      (OS << '\n').indent(Indent + 5) << Effect;
    printDeterministic(Writes, Indent + 5);
    if (!O.Transfer.empty())
      (OS << ";\n").indent(Indent + 5) << O.Transfer;
    OS << '\n';
  }
  if (Options.empty())
    OS.indent(Indent) << ":: false\n";
  OS.indent(Indent) << "fi";
}

/// SPIN's parser takes only short lists of initial values, and makes a
/// statement of each value. So C fills the tables, a piece at a time.
void ProcessPrinter::printTables() {
  constexpr size_t PieceSize = 4096, ValuesInLine = 16;
  if (!P.Tables.empty())
    OS << "    /* pan fills these tables; SPIN's simulator leaves them zero. "
          "*/\n";
  for (const auto &[Name, Values] : P.Tables)
    for (size_t First = 0; First < Values.size(); First += PieceSize) {
      OS << "    c_code { { static const int piece[] = {";
      for (auto [I, V] : llvm::enumerate(
               ArrayRef(Values).drop_front(First).take_front(PieceSize)))
        OS << (I % ValuesInLine ? "" : "\n      ") << V << ',';
      OS << "};\n      memcpy(" << Name << " + " << First
         << ", piece, sizeof(piece)); } };\n";
    }
}

void ProcessPrinter::addEnds(bool IsEndless) {
  if (!IsEndless && !P.Final->isFalse())
    P.Steps.push_back(
        {"a run may end in a final state", P.Final, P.moment(Moment::Stopped)});
  // An option that is no step disables `else` all the same.
  SmallVector<Term> Asides, Moves;
  for (const Option &O : P.Steps)
    (O.IsAside ? Asides : Moves).push_back(O.Guard);
  if (!Asides.empty())
    P.Steps.push_back({"an error that leaves no step",
                       P.both(P.any(Asides), P.negate(P.any(Moves))),
                       P.moment(Moment::Deadlock)});
}

/// For each process, when it can take a turn. The system's own also takes one
/// when no other can, to mark the deadlock.
std::map<unsigned, Term> ProcessPrinter::findTurns() {
  if (P.Peers.empty())
    return {{NoMember, P.True}};
  std::map<unsigned, SmallVector<Term>> Guards = {{NoMember, {}}};
  for (const Option &O : P.Steps)
    Guards[O.Who].push_back(O.Guard);
  std::map<unsigned, Term> Turns;
  SmallVector<Term> Others;
  for (auto [Who, Name] : llvm::enumerate(P.Peers))
    Others.push_back(
        Turns[Who] = P.named(P.identifier("can_", Name), P.any(Guards[Who])));
  Term Own = P.named(P.identifier("can_", "system"), P.any(Guards[NoMember]));
  Turns[NoMember] = P.either(Own, P.negate(P.any(Others)));
  return Turns;
}

/// Replaces statements that every process has by an `inline`, if one holds
/// them.
void ProcessPrinter::share(Lines &Statements, StringRef Name) {
  std::string Body = fill(Statements, 2);
  if (P.Peers.empty() || Statements.empty() ||
      Statements.size() > MostInDStep / 2 || Body.size() > LongestInline)
    return;
  OS << "inline " << Name << "() {\n  " << Body << "\n}\n\n";
  Statements = {Name.str() + "()"};
}

void ProcessPrinter::printTurn(unsigned Who, Term IsReady) {
  OS << "  :: atomic {\n       event <= READY";
  if (!IsReady->isTrue())
    OS << " && (" << TermPrinter().print(IsReady) << ')';
  if (!Asked.empty())
    OS << ";\n       if :: fair_on = true :: !fair_on fi";
  printDeterministic(Before, 7);
  for (const std::string &Choice : FreeSignals)
    (OS << ";\n").indent(7) << Choice;
  OS << ";\n";
  std::vector<Option> Own;
  llvm::copy_if(P.Steps, std::back_inserter(Own),
                [&](const Option &O) { return O.Who == Who; });
  printOptions(Own, 7);
  for (const std::string &Peek : P.Peeks[Who])
    (OS << ";\n").indent(7) << Peek;
  printDeterministic(After, 7);
  OS << "\n     }\n  od\n}\n";
}

std::string ProcessPrinter::print(bool IsEndless) {
  addEnds(IsEndless);
  std::map<unsigned, Term> Turns = findTurns();
  for (Option &O : P.Steps)
    if (!TermPrinter::isSmall(O.Guard))
      O.Guard = P.named(P.identifier("test_", "guard"), O.Guard);
  P.Steps.push_back({"", nullptr, P.moment(Moment::Deadlock)});
  if (size_t NumStrong =
          llvm::count_if(P.Fair, [](auto &C) { return C.IsStrong; })) {
    P.declare(*P.Ctx.boolType(), "fair_on");
    Datum Cells = P.declare(
        *P.Ctx.mapType(P.Ctx.rangeType(1, NumStrong), P.Ctx.boolType()),
        "fair_asked", "whether a strong condition has been enabled");
    Data::forEachTerm(Cells, [&](Term C) { Asked.push_back(C); });
  }
  Before = beforeStep();
  After = afterStep(/*IsStart=*/false);
  share(Before, "fvs_before_step");
  share(After, "fvs_after_step");
  for (const auto &[Sig, Place] : P.Signals)
    if (!P.Defined.contains(Sig))
      choose(*Place.Ty, Place.Cells, true, FreeSignals);

  for (auto [Who, Name] : llvm::enumerate(P.Peers)) {
    OS << "active proctype " << P.identifier("p_", Name) << "() {\n  do\n";
    printTurn(Who, Turns[Who]);
    OS << '\n';
  }
  if (!P.Peers.empty())
    OS << comment("Starts and ends a run, and loses messages") << '\n';
  OS << "active proctype fvs_system() {\n  atomic {\n";
  printTables();
  printOptions(P.Starts, 4);
  printDeterministic(afterStep(/*IsStart=*/true), 4);
  OS << "\n  };\n  do\n  :: event == STOPPED -> break\n";
  printTurn(NoMember, Turns[NoMember]);
  if (ScratchSize)
    P.Variables += ("hidden int " + TermPrinter::Scratch + "[" +
                    Twine(ScratchSize) + "];\n")
                       .str();
  return Text;
}

std::string promela::printProcess(Program &P, bool IsEndless, bool IsTraced,
                                  bool ForgetsSteps) {
  return ProcessPrinter(P, IsTraced, ForgetsSteps).print(IsEndless);
}
