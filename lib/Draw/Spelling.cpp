//===- Spelling.cpp - Labels and transitions, as short lines --------------===//

#include "fvs/Draw/Spelling.h"
#include "fvs/Engine/Solve.h"
#include "fvs/IR/Precedence.h"
#include "fvs/Support/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::draw;

/// A line ends at a comma or a connective past the first width, and at any
/// space before the second. Widths are in bytes.
static constexpr size_t GoodWidth = 22, MostWidth = 44;
static constexpr size_t MostLines = 4, MostWordLength = 80, MostUpdates = 5;

namespace {
class Wrapper {
public:
  explicit Wrapper(StringRef Whole) : Fits(Whole.size() <= MostWidth) {}
  void add(StringRef Word, bool AfterSpace, bool IsItalic = false);
  Lines Result = {Line()};

private:
  size_t Width = 0;
  bool Fits, IsGoodPlace = false, IsFull = false;
};
} // namespace

void Wrapper::add(StringRef Word, bool AfterSpace, bool IsItalic) {
  if (IsFull)
    return;
  size_t Length = std::min(Word.size(), MostWordLength);
  while (Length < Word.size() && (Word[Length] & 0xC0) == 0x80)
    ++Length;
  bool Breaks = AfterSpace ? Width + Length > MostWidth ||
                                 (IsGoodPlace && Width > GoodWidth)
                           : Width > MostWordLength;
  if (Breaks && Width && !Fits) {
    if (Result.size() == MostLines) {
      IsFull = true;
      Result.back() = Result.back() + Line(" …");
      return;
    }
    Result.emplace_back();
    Width = 0;
  }
  Line Text(Word.take_front(Length) + (Length < Word.size() ? "…" : ""));
  Result.back() = Result.back() + Line(AfterSpace && Width ? " " : "") +
                  (IsItalic ? Text.italic() : Text);
  Width += Length + AfterSpace;
  IsGoodPlace = Word.ends_with(",") || Word == "&&" || Word == "||";
}

Lines draw::wrap(StringRef Text) {
  Wrapper Words(Text);
  for (StringRef Word : llvm::split(Text, ' '))
    Words.add(Word, true);
  return Words.Result;
}

Lines draw::wrapCode(const Module &M, StringRef Code) {
  Wrapper Words(Code);
  Lexer Lex(Code);
  bool IsMember = false;
  for (Token T = Lex.next(); T.K != Token::End; T = Lex.next()) {
    std::string Word = T.isName() ? T.value() : T.Text.str();
    const Signal *Sig =
        T.isName() && !IsMember ? M.Symbols.findSignal(Word) : nullptr;
    Words.add(Word, T.AfterSpace, Sig && Sig->isGhost());
    IsMember = T.is(".");
  }
  return Words.Result;
}

void draw::shorten(Lines &Text, size_t Most) {
  if (Text.size() <= Most)
    return;
  Line More("… " + Twine(Text.size() - Most + 1) + " more lines");
  Text.resize(Most - 1);
  Text.push_back(More.in(Ink::Grey));
}

static std::string quoted(StringRef Name) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  printName(OS, Name);
  return Text;
}

/// Whether a frontend made \p V, to keep `$m`.
static bool isLatest(const Variable &V) {
  return V.Name.empty() || V.Name.starts_with("$");
}

/// Whether \p E reads a nonterminal's parameter that is kept in a list, which
/// is empty while it has no value.
static bool isBoxed(const Expr &E) {
  return E.K == Expr::Read && E.Var->Name.contains('.') &&
         E.Ty->K == Type::List && E.Ty->Low == 0 && E.Ty->High == 1 &&
         E.Ty->Element->K == Type::Opaque;
}

/// \p E without the frontends' checks, and with bare parameters of \p Ev.
static const Expr *plain(Context &Ctx, const Expr &E, const Event *Ev) {
  ExprBuilder B(Ctx);
  return B.rewrite(&E, [&](const Expr &Part) -> const Expr * {
    if (Part.K == Expr::Argument && Part.Ev == Ev)
      return B.read(Ctx.create(Variable{Ev->Params[Part.Imm].Name, Part.Ty}));
    if (Part.K == Expr::Conditional && Part.op(2).K == Expr::Fail)
      return plain(Ctx, Part.op(1), Ev);
    return Part.K == Expr::First && isBoxed(Part.op(0)) ? Part.Ops[0] : nullptr;
  });
}

/// As in `ask(1, _)`; null arguments are any value.
static std::string spellStep(Context &Ctx, const Event &Ev,
                             ArrayRef<const Expr *> Args) {
  if (llvm::none_of(Args, std::identity()))
    return quoted(Ev.Name);
  SmallVector<std::string> Parts;
  for (const Expr *Arg : Args)
    Parts.push_back(Arg ? plain(Ctx, *Arg, nullptr)->str(Ctx) : "_");
  return quoted(Ev.Name) + "(" + llvm::join(Parts, ", ") + ")";
}

static bool readsArgument(const Expr &E, const Event *Ev) {
  bool Reads = false;
  E.walk([&](const Expr &Part) {
    Reads |= Part.K == Expr::Argument && Part.Ev == Ev;
  });
  return Reads;
}

/// Takes from \p Rest the tests of the arguments of \p Ev that come first.
static std::string spellPattern(Context &Ctx, const Event &Ev,
                                ArrayRef<const Expr *> &Rest) {
  SmallVector<const Expr *> Args(Ev.Params.size()), Guards;
  for (; !Rest.empty() && readsArgument(*Rest[0], &Ev); Rest = Rest.slice(1)) {
    const Expr &Test = *Rest[0];
    if (Test.K == Expr::Equal && Test.op(0).K == Expr::Argument &&
        !readsArgument(Test.op(1), &Ev) && !Args[Test.op(0).Imm])
      Args[Test.op(0).Imm] = Test.Ops[1];
    else
      Guards.push_back(plain(Ctx, Test, &Ev));
  }
  std::string Text = spellStep(Ctx, Ev, Args);
  if (Guards.empty())
    return Text;
  return Text + "[" + ExprBuilder(Ctx).conjunction(Guards)->str(Ctx) + "]";
}

std::string draw::spellLabel(Context &Ctx, const Expr &Label, int Least) {
  using namespace precedence;
  if (Label.K == Expr::Not)
    return "!" + spellLabel(Ctx, Label.op(0), Unary);
  bool Binds = Label.K == Expr::Forall || Label.K == Expr::Exists;
  Level Own = Binds ? Lowest : ofInfix(Expr::spelling(Label.K));
  SmallVector<std::string> Parts;
  if (Label.K == Expr::Or) {
    for (const Expr *Op : Label.Ops)
      Parts.push_back(spellLabel(Ctx, *Op, Own));
  } else if (Label.K == Expr::And) {
    Conjuncts All;
    addConjuncts(&Label, All);
    for (ArrayRef<const Expr *> Rest = All; !Rest.empty();) {
      const Expr &First = *std::exchange(Rest, Rest.slice(1)).front();
      Parts.push_back(First.K == Expr::IsEvent
                          ? spellPattern(Ctx, *First.Ev, Rest)
                          : spellLabel(Ctx, First, Own));
    }
    if (Parts.size() == 1)
      Own = Primary;
  } else {
    Parts.push_back(plain(Ctx, Label, nullptr)->str(Ctx));
  }
  std::string Text = llvm::join(Parts, Label.K == Expr::Or ? " || " : " && ");
  return Own < Least ? "(" + Text + ")" : Text;
}

std::string draw::spellParameters(ArrayRef<const Variable *> Params) {
  SmallVector<std::string> Parts;
  for (const Variable *V : Params)
    Parts.push_back(quoted(V->Name) + ": " + V->Ty->str());
  return llvm::join(Parts, ", ");
}

namespace {
struct BodySpeller {
  Context &Ctx;
  const GuardedAutomaton &A;
  const Event *Ev;

  std::string spell(const Expr &E) { return plain(Ctx, E, Ev)->str(Ctx); }
  std::string spellAssignment(const Stmt &S);
  std::string spellBlock(ArrayRef<Stmt> Body) {
    return " { " + llvm::join(spell(Body), "; ") + " }";
  }
  SmallVector<std::string> spell(ArrayRef<Stmt> Body);
};
} // namespace

/// Nothing for what a frontend added.
std::string BodySpeller::spellAssignment(const Stmt &S) {
  const Expr *Val = S.Val;
  if (const Variable *Var = S.Place->Var) {
    auto IsCleared = [&](const StateVariable &V) {
      return V.Var == Var && V.Initial == Val;
    };
    if (isLatest(*Var) || llvm::any_of(A.Variables, IsCleared))
      return "";
    if (isBoxed(*S.Place) && Val->K == Expr::Make && Val->Ops.size() == 1)
      Val = Val->Ops[0];
  }
  return spell(*S.Place) + " = " + spell(*Val);
}

SmallVector<std::string> BodySpeller::spell(ArrayRef<Stmt> Body) {
  SmallVector<std::string> Parts;
  for (const Stmt &S : Body) {
    switch (S.K) {
    case Stmt::Assign:
      if (std::string Text = spellAssignment(S); !Text.empty())
        Parts.push_back(Text);
      break;
    case Stmt::Require:
    case Stmt::Return:
      Parts.push_back((S.K == Stmt::Return ? "return " : "require ") +
                      spell(*S.Val));
      break;
    case Stmt::Let:
      Parts.push_back("let " + quoted(S.Var->Name) + " = " + spell(*S.Val));
      Parts.append(spell(S.Body));
      break;
    case Stmt::If:
      Parts.push_back("if " + spell(*S.Val) + spellBlock(S.Body) +
                      (S.Else.empty() ? "" : " else" + spellBlock(S.Else)));
      break;
    case Stmt::Forall:
    case Stmt::Choose:
      Parts.push_back((S.K == Stmt::Forall ? "forall " : "choose ") +
                      quoted(S.Var->Name) + " in " + spell(*S.Val) +
                      spellBlock(S.Body));
      break;
    case Stmt::Step:
    case Stmt::Fixpoint:
      Parts.push_back((S.K == Stmt::Step ? "step" : "step until fixpoint") +
                      spellBlock(S.Body));
      break;
    }
  }
  return Parts;
}

Lines draw::spellTransition(Module &M, const GuardedAutomaton &A,
                            const Transition &T, bool InPeer) {
  bool IsMessage = T.Ev && T.Ev->Receiver.P;
  std::string Step = !T.Ev || T.Ev->IsInternal ? "internal "
                     : !InPeer || !IsMessage   ? ""
                     : T.IsReceive             ? "?"
                                               : "!";
  if (T.Ev)
    Step += spellStep(M.Ctx, *T.Ev, T.Args);
  Lines Text = wrapCode(M, Step), Updates;
  if (IsMessage && !InPeer)
    Text.push_back(Line(T.Ev->Sender.P->Name + " → " + T.Ev->Receiver.P->Name)
                       .small()
                       .in(Ink::Grey));
  BodySpeller Speller{M.Ctx, A, T.Ev};
  if (T.Guard && !T.Guard->isTrue())
    for (const Line &L : wrapCode(M, "[" + Speller.spell(*T.Guard) + "]"))
      Text.push_back(L.small());
  for (const std::string &Statement : Speller.spell(T.Body))
    llvm::append_range(Updates, wrapCode(M, Statement + ";"));
  shorten(Updates, MostUpdates);
  for (const Line &L : Updates)
    Text.push_back(L.small());
  return Text;
}

Lines draw::spellVariables(Module &M, const GuardedAutomaton &A) {
  Lines Text;
  for (const StateVariable &V : A.Variables)
    if (!isLatest(*V.Var) && !V.Var->Name.contains('.'))
      llvm::append_range(
          Text,
          wrapCode(M, "var " + spellParameters(V.Var) + " = " +
                          (V.Initial ? V.Initial->str(M.Ctx) : "any") +
                          (V.Where ? " where " + V.Where->str(M.Ctx) : "")));
  return Text;
}
