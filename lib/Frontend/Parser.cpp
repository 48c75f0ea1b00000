//===- Parser.cpp - Driving the parser that ANTLR generates ---------------===//
//
// Tokens come from Support/Lexer.h. A word is a keyword only where the grammar
// expects that keyword; if it expects a name as well, the next token decides.
// After a syntax error the parser skips to the end of the declaration, member
// or statement, so that one mistake gives one message.
//
//===----------------------------------------------------------------------===//

#include "Syntax.h"
#include "Tokens.h"
#include "llvm/ADT/StringExtras.h"

// Last, because ANTLR undefines the C library's EOF.
#include "LanguagesParser.h"

using namespace fvs;
using namespace fvs::frontend;
using Generated = LanguagesParser;

static constexpr size_t EndOfFile = antlr4::Token::EOF;
/// Each level of parentheses takes four rules.
static constexpr unsigned MaxOpenRules = 4 * MaxNesting;

namespace {

/// Thrown to give up on the rest of the file.
struct StopParsing {};

class TreeParser final : public Generated {
public:
  TreeParser(TreeBuilder Tree, Diagnostics &Diags, ArrayRef<Token> Tokens);

  /// Runs \p StartRule; gives null after errors.
  const Node *run(function_ref<void()> StartRule);

  void sync(ParserBase *) override;
  void recoverInline(ParserBase *) override;
  void reportError(ParserBase *,
                   const antlr4::RecognitionException &) override {
    reportUnexpected(expectedTypes());
  }
  void recover(ParserBase *, const std::exception_ptr &Problem) override;
  antlr4::Token *match(size_t Type) override;
  antlr4::Token *consume() override;
  void enterRule(antlr4::ParserRuleContext *, size_t State,
                 size_t Index) override;
  void exitRule() override;

private:
  const Token &peek(size_t Ahead = 0) const {
    return Tokens[std::min(Position + Ahead, Tokens.size() - 1)];
  }
  void moveTo(size_t Index);
  [[noreturn]] void stop();
  std::string spelling(size_t Type) const;
  size_t plainType() const;
  template <typename Callable> bool anyExpectedSet(Callable Test);
  bool expects(size_t Type);
  std::vector<size_t> expectedTypes();
  void chooseMeaning();
  bool readsAsKeyword();
  void skipItem(size_t Start);
  std::string describe(ArrayRef<size_t> Expected);
  std::string hint();
  void reportUnexpected(ArrayRef<size_t> Expected);
  void error(Location Loc, const Twine &Message);

  Diagnostics &Diags;
  TreeBuilder Tree;
  /// A `;` that nobody wrote has no text.
  ArrayRef<Token> Tokens;
  size_t Position = 0;
  /// The types of keywords and operators, and again of those of one character.
  llvm::StringMap<size_t> Literals;
  std::array<size_t, 128> Characters = {};
  /// The keyword that the current token spells, or 0.
  size_t Keyword = 0;

  struct OpenRule {
    size_t Index, FirstToken, Mark, InvokingState;
  };
  SmallVector<OpenRule, 32> Open;
  /// The latest tokens to be given a meaning, and to be blamed.
  size_t Chosen = -1, Blamed = -1;
  unsigned NumErrors = 0;
  bool HasStopped = false;
};

} // namespace

TreeParser::TreeParser(TreeBuilder Tree, Diagnostics &Diags,
                       ArrayRef<Token> Tokens)
    : Generated(nullptr), Diags(Diags), Tree(std::move(Tree)), Tokens(Tokens) {
  for (size_t Type = 1; Type <= getVocabulary().getMaxTokenType(); ++Type) {
    std::string Text = spelling(Type);
    if (!Text.empty())
      Literals[Text] = Type;
    if (Text.size() == 1)
      Characters[Text[0]] = Type;
  }
  moveTo(0);
}

void TreeParser::stop() {
  HasStopped = true;
  throw StopParsing();
}

/// The text of a keyword or an operator; nothing for any other token.
std::string TreeParser::spelling(size_t Type) const {
  std::string Quoted(getVocabulary().getLiteralName(Type));
  // Newer tools escape '?', for fear of trigraphs.
  SmallVector<StringRef, 2> Pieces;
  StringRef(Quoted).slice(1, Quoted.size() - 1).split(Pieces, "\\u003F");
  return llvm::join(Pieces, "?");
}

/// The current token's type, unless chooseMeaning() gives it another.
size_t TreeParser::plainType() const {
  const Token &T = peek();
  if (T.K == Token::End)
    return EndOfFile;
  if (T.K != Token::Punctuation)
    return T.isName() ? NAME : T.K == Token::Integer ? INTEGER : STRING;
  if (T.is("{") && peek(1).isName() && peek(2).is(":"))
    return RECORD;
  if (T.Text.size() <= 1)
    return Characters[T.Text.empty() ? ';' : T.Text[0]];
  return T.is("-[") ? size_t(LINK)
                    : Literals.lookup(isArrow(T) ? "->" : T.Text);
}

void TreeParser::moveTo(size_t Index) {
  Position = Index;
  Lookahead = plainType();
  bool MayBeKeyword = peek().K == Token::Name &&
                      llvm::isLower(peek().Text.front()) &&
                      llvm::isLower(peek().Text.back());
  Keyword = MayBeKeyword ? Literals.lookup(peek().Text) : 0;
}

/// Tests the types that can come next in the innermost rule, and in each rule
/// around it that could go on here.
template <typename Callable> bool TreeParser::anyExpectedSet(Callable Test) {
  const antlr4::atn::ATN &Network = getATN();
  antlr4::atn::ATNState *At = Network.states[getState()];
  for (const OpenRule &Rule : llvm::reverse(Open)) {
    const antlr4::misc::IntervalSet &Next = Network.nextTokens(At);
    if (Test(Next))
      return true;
    if (!Next.contains(antlr4::Token::EPSILON) || &Rule == Open.begin())
      break;
    const auto &Call = *Network.states[Rule.InvokingState]->transitions[0];
    At = static_cast<const antlr4::atn::RuleTransition &>(Call).followState;
  }
  return false;
}

bool TreeParser::expects(size_t Type) {
  return anyExpectedSet([Type](auto &Set) { return Set.contains(Type); });
}

std::vector<size_t> TreeParser::expectedTypes() {
  antlr4::misc::IntervalSet All;
  anyExpectedSet([&](auto &Set) {
    All.addAll(Set);
    return false;
  });
  All.remove(antlr4::Token::EPSILON);
  std::vector<ssize_t> Types = All.toList();
  return {Types.begin(), Types.end()};
}

/// Decides between a keyword and a name, where either could stand.
bool TreeParser::readsAsKeyword() {
  const Token &Word = peek(), &Next = peek(1);
  if (isOneOf(Word, {"forall", "exists"}))
    return Next.isName() && isOneOf(peek(2), {"in", ":", ","});
  if (isOneOf(Word, {"if", "require", "return"}))
    return !isOneOf(Next, {"=", "."});
  return Next.K != Token::Punctuation ||
         (Next.is("{") && isOneOf(Word, {"enum", "step", "else"})) ||
         (Next.is("(") && Word.is("opaque")) ||
         (Next.is("<") && Word.is("import"));
}

void TreeParser::chooseMeaning() {
  if (std::exchange(Chosen, Position) == Position)
    return;
  if (Keyword) {
    if (expects(Keyword) && (readsAsKeyword() || !expects(NAME)))
      Lookahead = Keyword;
  } else if (peek().is("(")) {
    size_t Rule = Open.back().Index;
    bool InProduction =
        Rule == RuleSequence ||
        (Rule == RuleStep && Open.end()[-2].Index == RuleSequence);
    if (InProduction && (peek().AfterSpace || !expects(Characters['('])))
      Lookahead = GROUP;
  }
}

/// Whether the rule is a list of items, at which parsing can resume.
static bool isList(size_t Rule) {
  switch (Rule) {
  case Generated::RuleFile:
  case Generated::RuleGrammarFile:
  case Generated::RuleRuleBody:
  case Generated::RuleGhostBody:
  case Generated::RuleProtocolBody:
  case Generated::RuleCompositionBody:
  case Generated::RuleGrammarBody:
  case Generated::RuleModelBody:
  case Generated::RuleBlock:
    return true;
  default:
    return false;
  }
}

void TreeParser::sync(ParserBase *) {
  chooseMeaning();
  while (isList(Open.back().Index) && peek().K != Token::End &&
         !expects(Lookahead)) {
    reportUnexpected(expectedTypes());
    size_t Start = Position;
    skipItem(Start);
    if (Position == Start)
      stop();
    chooseMeaning();
  }
}

/// Generated code tests for one of several tokens without sync().
void TreeParser::recoverInline(ParserBase *) {
  chooseMeaning();
  if (!expects(Lookahead))
    throw antlr4::InputMismatchException(this);
  consume();
}

antlr4::Token *TreeParser::match(size_t Type) {
  if (Keyword == Type)
    Lookahead = Type;
  if (Lookahead == Type)
    return consume();
  reportUnexpected(Type);
  // What follows a forgotten ';' is most likely the next item.
  if (Type == Characters[';'] && peek().StartsLine && peek().isName())
    return nullptr;
  throw antlr4::InputMismatchException(this);
}

antlr4::Token *TreeParser::consume() {
  if (!NumErrors)
    Tree.addToken(peek(), Lookahead == NAME);
  if (peek().K != Token::End)
    moveTo(Position + 1);
  return nullptr;
}

void TreeParser::enterRule(antlr4::ParserRuleContext *, size_t State,
                           size_t Index) {
  if (Open.size() > MaxOpenRules || Tree.TooDeep)
    stop();
  Open.push_back({Index, Position, Tree.mark(), getState()});
  setState(State);
}

void TreeParser::exitRule() {
  OpenRule Rule = Open.pop_back_val();
  setState(Rule.InvokingState);
  if (NumErrors || HasStopped)
    return;
  const char *Begin = Tokens[Rule.FirstToken].Text.begin();
  StringRef Text(Begin, Position == Rule.FirstToken
                            ? 0
                            : Tokens[Position - 1].Text.end() - Begin);
  switch (Rule.Index) {
#define FVS_NODE(Name)                                                         \
  case Rule##Name:                                                             \
    return Tree.reduce(Rule.Mark, Node::Name, Text);
#include "Node.def"
#include <array>
  case RuleMinus:
    return Tree.reduce(Rule.Mark, Node::Prefix, Text);
  case RuleArithmeticInfix:
    return Tree.reduce(Rule.Mark, Node::Infix, Text);
  case RuleOperand:
  case RuleNumber:
  case RulePlace:
    return Tree.applySuffixes(Rule.Mark);
  case RuleExpr:
  case RuleArithmetic:
  case RuleLabel:
    return Tree.applyOperators(Rule.Mark);
  default:
    return;
  }
}

/// Skips the item that began at token \p Start, and holds the current token.
void TreeParser::skipItem(size_t Start) {
  int Depth = 0;
  size_t End = Start;
  for (; Tokens[End].K != Token::End; ++End) {
    const Token &T = Tokens[End], &Next = Tokens[End + 1];
    Depth += T.is("{") - T.is("}");
    if (Depth < 0)
      break;
    bool EndsBody = T.is("}") && Next.isName() && !Next.is("else") &&
                    (Next.StartsLine || Open.size() <= 2);
    if (!Depth && End >= Position &&
        (T.is(";") || T.Text.empty() || EndsBody)) {
      ++End;
      break;
    }
  }
  if (Position < End)
    moveTo(End);
}

void TreeParser::recover(ParserBase *, const std::exception_ptr &Problem) {
  if (Open.size() == 1 || peek().K == Token::End)
    stop();
  if (!isList(Open.end()[-2].Index))
    std::rethrow_exception(Problem);
  skipItem(Open.back().FirstToken);
}

/// What the user could have written, in words.
std::string TreeParser::describe(ArrayRef<size_t> Expected) {
  if (Expected.size() > 1) {
    // The outermost construct that would have begun here says most.
    for (const OpenRule &Rule : Open) {
      if (Rule.FirstToken != Position && &Rule != &Open.back())
        continue;
      switch (Rule.Index) {
      case RuleFile:
      case RuleGrammarFile:
        if (&Rule != &Open.back())
          break;
        return "a declaration";
      case RuleProtocolBody:
        return "a transition, a declaration or '}'";
      case RuleGrammarBody:
        return "a production, a declaration or '}'";
      case RuleModelBody:
        return "an action, a declaration or '}'";
      case RuleBlock:
        return "a statement or '}'";
      case RuleSequence:
        return "an event, a nonterminal or 'empty'";
      case RuleMachine:
      case RuleRepeatedTerm:
        if (Rule.FirstToken != Position)
          break;
        return "a step, a system or '('";
      case RuleType:
        return "a type";
      case RuleLabel:
        return "a label";
      default:
        break;
      }
    }
    if (llvm::is_contained(Expected, INTEGER))
      return "an expression";
  }
  SmallVector<std::string> Words;
  for (size_t Type : Expected) {
    if (Type == EndOfFile)
      Words.push_back("nothing more");
    else if (Type == NAME || Type == STRING)
      Words.push_back(Type == NAME ? "a name" : "a file name in quotes");
    else
      Words.push_back(Type == RECORD ? "fields in braces"
                                     : "'" + spelling(Type) + "'");
  }
  // Punctuation, which has the low token types, reads better at the end.
  auto IsWord = [](const std::string &Word) {
    return Word[0] != '\'' || llvm::isAlpha(Word[1]);
  };
  std::rotate(Words.begin(), llvm::find_if(Words, IsWord), Words.end());
  std::string Last = Words.pop_back_val();
  return Words.empty() ? Last : llvm::join(Words, ", ") + " or " + Last;
}

/// Advice on the mistakes that people are likely to make.
std::string TreeParser::hint() {
  size_t Rule = Open.back().Index;
  if ((Rule == RuleScenario || Rule == RuleGhostClause) &&
      isOneOf(peek(), {"&&", "||", "=>", "==", "!=", "<", ">", "+", "in"}))
    return "; a label with an operator needs parentheses";
  if ((Rule == RuleProduction || Rule == RuleSequence) &&
      (peek().K == Token::String || isOneOf(peek(), {"-", "'", "<", "."})))
    return "; a symbol is a name, or any text between backticks";
  if (Rule == RulePrefix && peek().is(":"))
    return "; write 'forall x in T: ...'";
  if (peek().is("="))
    return Rule == RuleAssignStmt ? "" : "; '==' compares";
  return "";
}

void TreeParser::error(Location Loc, const Twine &Message) {
  Diags.error(Loc, Message);
  int Depth = 0;
  for (const Token &T : Tokens)
    Depth += T.is("{") - T.is("}");
  // With a brace missing, nothing tells where an item ends.
  if (++NumErrors == MaxSyntaxErrors || Depth)
    stop();
}

void TreeParser::reportUnexpected(ArrayRef<size_t> Expected) {
  if (std::exchange(Blamed, Position) == Position)
    return;
  const Token &T = peek();
  bool AtItem = isList(Open.back().Index);

  // A misspelt keyword reads as the name that starts a transition, a
  // production or an update, if one may stand there.
  bool AfterFirstName =
      Position && Tokens[Position - 1].isName() &&
      Position == Open.back().FirstToken + 1 &&
      llvm::is_contained<size_t>(
          {RuleTransition, RuleProduction, RuleAssignStmt}, Open.back().Index);
  const Token &Word = Tokens[Position - AfterFirstName];
  if (Word.K == Token::Name && !Literals.contains(Word.Text)) {
    SmallVector<StringRef> Keywords;
    for (const auto &Entry : Literals)
      if (llvm::isAlpha(Entry.getKey()[0]) &&
          (AfterFirstName || llvm::is_contained(Expected, Entry.second)))
        Keywords.push_back(Entry.getKey());
    if (std::string Near = suggest(Word.Text, Keywords); !Near.empty())
      return error(Word.location(),
                   "unknown keyword '" + Word.Text + "'" + Near);
  }

  std::string Message = "expected " + describe(Expected);
  bool IsMissing = T.Text.empty() || (T.StartsLine && !AtItem);
  if (IsMissing && Position) {
    StringRef Last = Tokens[Position - 1].Text;
    return error(locationOf(Last.drop_front(Last.size())), Message);
  }
  error(T.location(), Message + ", found '" + T.Text + "'" + hint());
}

const Node *TreeParser::run(function_ref<void()> StartRule) {
  try {
    StartRule();
  } catch (const StopParsing &) {
    assert(HasStopped && "only stop() throws this");
  }
  if (!NumErrors && (HasStopped || Tree.TooDeep)) {
    StringRef Place = Tree.TooDeep ? Tree.TooDeep->Source : peek().Text;
    Diags.error(locationOf(Place.take_front()),
                "this nests more than " + Twine(MaxNesting) + " levels deep");
    return nullptr;
  }
  return NumErrors ? nullptr : Tree.top();
}

const Node *frontend::parseDeclarations(Context &Ctx, NodeArena &Nodes,
                                        Diagnostics &Diags, StringRef Text,
                                        Language Lang) {
  std::vector<Token> Tokens = lex(Diags, Text);
  if (Tokens.empty())
    return nullptr;
  if (Lang == Language::Grammar)
    Tokens = endBareProductions(Tokens);
  TreeParser P({Ctx, Nodes}, Diags, Tokens);
  return P.run([&] {
    if (Lang == Language::Grammar)
      P.grammarFile();
    else
      P.file();
  });
}

const Node *frontend::parseExpression(Context &Ctx, Diagnostics &Diags,
                                      StringRef Text) {
  std::vector<Token> Tokens = lex(Diags, Text);
  if (Tokens.empty())
    return nullptr;
  TreeParser P({Ctx, *Ctx.create<NodeArena>()}, Diags, Tokens);
  const Node *Root = P.run([&] { P.definition(); });
  return Root ? Root->expression() : nullptr;
}
