//===- DOT.cpp - Pictures for Graphviz ------------------------------------===//

#include "fvs/Format/DOT.h"
#include "fvs/IR/LabelPrinter.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

/// A line is broken after the first `||` or `&&` past this many bytes.
static constexpr size_t LineWidth = 24;
/// Graphviz refuses a longer string, but joins several at a '+'.
static constexpr size_t MostBytesQuoted = 4000;

/// \p Text as a DOT string that shows as itself. Graphviz gives a meaning to
/// backslashes and to HTML entities.
static std::string quote(StringRef Text, bool Wrap = false) {
  std::string Result = "\"";
  size_t LineStart = 0, PieceStart = 0;
  for (auto [I, C] : llvm::enumerate(Text)) {
    StringRef Before = Text.take_front(I);
    if (llvm::isASCII(C) ? Result.size() - PieceStart > MostBytesQuoted
                         : Result.size() - PieceStart > 2 * MostBytesQuoted) {
      Result += "\" + \"";
      PieceStart = Result.size();
    }
    if (C == '\n' || (Wrap && C == ' ' && I - LineStart > LineWidth &&
                      (Before.ends_with(" ||") || Before.ends_with(" &&")))) {
      Result += "\\n";
      LineStart = I;
    } else if (C == '&' && Text.substr(I).contains(';')) {
      Result += "&amp;";
    } else {
      if (C == '"' || C == '\\')
        Result += '\\';
      Result += llvm::isASCII(C) && !llvm::isPrint(C) ? ' ' : C;
    }
  }
  return Result + '"';
}

std::string fvs::describeMarks(MarkSet Marks) {
  std::string Text;
  for (MarkSet Left = Marks; Left; Left &= Left - 1)
    Text +=
        (Left == Marks ? "{" : ", ") + std::to_string(llvm::countr_zero(Left));
  return Marks ? Text + "}" : Text;
}

std::string fvs::describeAcceptance(const Acceptance &Accept) {
  std::string Text = "infinite runs: ";
  llvm::raw_string_ostream OS(Text);
  if (Accept.isConstant())
    OS << (Accept == Acceptance::all() ? "all" : "none");
  else
    Accept.print(OS);
  return Text;
}

static std::string caption(const Automaton &A, const LabelPrinter &Labels) {
  std::string Text = A.Name.str() + "\n" + describeAcceptance(A.G.Accept);
  for (const std::string &Definition : Labels.definitions())
    Text += "\n" + Definition;
  return Text;
}

void fvs::writeDOT(Module &M, const Automaton &A, raw_ostream &OS) {
  Graph G = mergeEdges(M.Labels, A.G);
  llvm::DenseMap<StateId, std::string> Faults;
  for (const Fault &F : A.Faults)
    Faults[F.State] +=
        ("\n" +
         (F.Invariant.empty() ? F.Message : "breaks " + F.Invariant.str()))
            .str();

  OS << "digraph " << quote(A.Name) << " {\n"
     << "  rankdir=LR\n  labelloc=t\n  fontname=Helvetica\n"
     << "  node [shape=" << (A.StateNames.empty() ? "circle" : "box")
     << ", style=rounded, fontname=Helvetica]\n"
     << "  edge [fontname=Helvetica, fontsize=11]\n";
  for (auto [I, S] : llvm::enumerate(G.Starts))
    OS << "  __start" << I << " [shape=point, style=invis]\n  __start" << I
       << " -> " << S << '\n';

  LabelPrinter Labels(M);
  llvm::DenseMap<std::pair<Label, MarkSet>, std::string> Attributes;
  for (StateId S : G.states()) {
    std::string Name =
        A.StateNames.empty() ? std::to_string(S) : A.StateNames[S].str();
    OS << "  " << S << " [label=" << quote(Name + Faults.lookup(S))
       << (G.isFinal(S) ? ", peripheries=2" : "")
       << (Faults.contains(S) ? ", shape=box, color=red]\n" : "]\n");
    for (Edge E : G.edges(S)) {
      MarkSet Marks = E.Marks & G.Accept.marks();
      std::string &Text = Attributes[{E.On, Marks}];
      if (Text.empty())
        Text = " [label=" +
               quote(Labels.text(E.On).str() + (Marks ? "\n" : "") +
                         describeMarks(Marks),
                     true) +
               (E.On == InternalLabel ? ", style=dashed" : "") +
               (Marks ? ", color=blue]\n" : "]\n");
      OS << "  " << S << " -> " << E.To << Text;
    }
  }
  OS << "  label=" << quote(caption(A, Labels)) << "\n}\n";
}
