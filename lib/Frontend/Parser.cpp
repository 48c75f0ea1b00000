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

class TreeParser : public Generated, antlr4::tree::ParseTreeListener {
public:
  TreeParser(Context &Ctx, Diagnostics &Diags, std::vector<Token> Tokens);

  /// Runs \p StartRule; gives null after errors.
  const Node *run(function_ref<void()> StartRule);

  void beforeDecision();
  antlr4::Token *afterFailedSetMatch();
  void reportUnexpected(ArrayRef<size_t> Expected);
  void recoverOrUnwind(const std::exception_ptr &Problem);
  std::vector<size_t> expectedTypes();

  antlr4::Token *match(size_t Type) override;
  antlr4::Token *consume() override;
  void enterRule(antlr4::ParserRuleContext *Rule, size_t State,
                 size_t Index) override;
  void exitEveryRule(antlr4::ParserRuleContext *) override;
  void enterEveryRule(antlr4::ParserRuleContext *) override {}
  void visitTerminal(antlr4::tree::TerminalNode *) override {}
  void visitErrorNode(antlr4::tree::ErrorNode *) override {}

private:
  size_t position() { return _input->index(); }
  const Token &peek(size_t Ahead = 0) {
    return Tokens[std::min(position() + Ahead, Tokens.size() - 1)];
  }
  void setCurrentType(size_t Type) {
    static_cast<antlr4::CommonToken *>(getCurrentToken())->setType(Type);
  }
  std::string spelling(size_t Type) const;
  size_t typeOf(size_t Index) const;
  size_t keywordHere();
  void chooseMeaning();
  bool readsAsKeyword();
  bool isList(size_t Index) const;
  void skipItem(size_t Start);
  std::string describe(ArrayRef<size_t> Expected);
  std::string hint();
  void error(Location Loc, const Twine &Message);

  Diagnostics &Diags;
  TreeBuilder Tree;
  /// A `;` that nobody wrote has no text.
  std::vector<Token> Tokens;
  llvm::StringMap<size_t> Literals;
  std::optional<antlr4::ListTokenSource> Source;
  std::optional<antlr4::CommonTokenStream> Stream;

  struct OpenRule {
    size_t Index, FirstToken, Mark;
    /// Owns the contexts of this rule and of those before it.
    antlr4::tree::ParseTreeTracker Outer;
  };
  std::vector<OpenRule> Open;
  /// The latest tokens to be given a meaning, and to be blamed.
  size_t Chosen = -1, Blamed = -1;
  unsigned NumErrors = 0;
};

class Strategy : public antlr4::DefaultErrorStrategy {
public:
  explicit Strategy(TreeParser &P) : P(P) {}

  void sync(antlr4::Parser *) override { P.beforeDecision(); }
  antlr4::Token *recoverInline(antlr4::Parser *) override {
    return P.afterFailedSetMatch();
  }
  void reportError(antlr4::Parser *,
                   const antlr4::RecognitionException &) override {
    P.reportUnexpected(P.expectedTypes());
  }
  void recover(antlr4::Parser *, std::exception_ptr Problem) override {
    P.recoverOrUnwind(Problem);
  }

private:
  TreeParser &P;
};

} // namespace

TreeParser::TreeParser(Context &Ctx, Diagnostics &Diags,
                       std::vector<Token> Lexed)
    : Generated(nullptr), Diags(Diags), Tree(Ctx), Tokens(std::move(Lexed)) {
  for (size_t Type = 1; Type <= getVocabulary().getMaxTokenType(); ++Type)
    if (std::string Text = spelling(Type); !Text.empty())
      Literals[Text] = Type;

  std::vector<std::unique_ptr<antlr4::Token>> Typed;
  for (size_t I = 0; I != Tokens.size(); ++I)
    Typed.push_back(std::make_unique<antlr4::CommonToken>(typeOf(I)));
  Source.emplace(std::move(Typed));
  Stream.emplace(&*Source);
  setTokenStream(&*Stream);
  setErrorHandler(std::make_shared<Strategy>(*this));
  setBuildParseTree(false);
  addParseListener(this);
}

/// The text of a keyword or an operator; nothing for any other token.
std::string TreeParser::spelling(size_t Type) const {
  std::string Quoted(getVocabulary().getLiteralName(Type));
  // Newer tools escape '?', for fear of trigraphs.
  SmallVector<StringRef, 2> Pieces;
  StringRef(Quoted).slice(1, Quoted.size() - 1).split(Pieces, "\\u003F");
  return llvm::join(Pieces, "?");
}

/// The type that a token has unless chooseMeaning() gives it another.
size_t TreeParser::typeOf(size_t Index) const {
  ArrayRef<Token> T = ArrayRef(Tokens).drop_front(Index);
  if (T[0].K == Token::End)
    return EndOfFile;
  if (T[0].K != Token::Punctuation)
    return T[0].isName() ? NAME : T[0].K == Token::Integer ? INTEGER : STRING;
  if (T[0].is("{") && T[1].isName() && T[2].is(":"))
    return RECORD;
  if (T[0].is("-["))
    return LINK;
  return Literals.lookup(isArrow(T[0])       ? "->"
                         : T[0].Text.empty() ? ";"
                                             : T[0].Text);
}

/// The keyword that the current token spells, or 0.
size_t TreeParser::keywordHere() {
  return peek().K == Token::Name ? Literals.lookup(peek().Text) : 0;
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
  if (std::exchange(Chosen, position()) == position())
    return;
  if (size_t Keyword = keywordHere()) {
    if (isExpectedToken(Keyword) &&
        (readsAsKeyword() || !isExpectedToken(NAME)))
      setCurrentType(Keyword);
  } else if (peek().is("(")) {
    size_t Rule = Open.back().Index;
    bool InProduction =
        Rule == RuleSequence ||
        (Rule == RuleStep && Open.end()[-2].Index == RuleSequence);
    if (InProduction && (peek().AfterSpace || !isExpectedToken(Literals["("])))
      setCurrentType(GROUP);
  }
}

/// Whether the rule is a list of items, at which parsing can resume.
bool TreeParser::isList(size_t Index) const {
  return llvm::is_contained<size_t>(
      {RuleFile, RuleGrammarFile, RuleRuleBody, RuleGhostBody, RuleProtocolBody,
       RuleCompositionBody, RuleGrammarBody, RuleModelBody, RuleBlock},
      Index);
}

void TreeParser::beforeDecision() {
  chooseMeaning();
  while (isList(Open.back().Index) && peek().K != Token::End &&
         !isExpectedToken(_input->LA(1))) {
    reportUnexpected(expectedTypes());
    size_t Start = position();
    skipItem(Start);
    if (position() == Start)
      throw StopParsing();
    chooseMeaning();
  }
}

/// Generated code tests for one of several tokens without beforeDecision().
antlr4::Token *TreeParser::afterFailedSetMatch() {
  chooseMeaning();
  if (!isExpectedToken(_input->LA(1)))
    throw antlr4::InputMismatchException(this);
  return consume();
}

antlr4::Token *TreeParser::match(size_t Type) {
  if (_input->LA(1) != Type && keywordHere() == Type)
    setCurrentType(Type);
  if (_input->LA(1) == Type)
    return consume();
  reportUnexpected(Type);
  // What follows a forgotten ';' is most likely the next item.
  if (Type == Literals[";"] && peek().StartsLine && peek().isName())
    return getCurrentToken();
  throw antlr4::InputMismatchException(this);
}

antlr4::Token *TreeParser::consume() {
  if (!NumErrors)
    Tree.addToken(peek(), _input->LA(1) == NAME);
  // The base class would make a node of its own for the token.
  antlr4::Token *Current = getCurrentToken();
  if (peek().K != Token::End)
    _input->consume();
  return Current;
}

void TreeParser::enterRule(antlr4::ParserRuleContext *Rule, size_t State,
                           size_t Index) {
  if (Open.size() > MaxOpenRules || Tree.TooDeep)
    throw StopParsing();
  Generated::enterRule(Rule, State, Index);
  Open.push_back({Index, position(), Tree.mark(), std::exchange(_tracker, {})});
}

void TreeParser::exitEveryRule(antlr4::ParserRuleContext *) {
  OpenRule Rule = std::move(Open.back());
  Open.pop_back();
  // ANTLR would keep every context to the end, though we read none.
  _tracker.reset();
  _tracker = std::move(Rule.Outer);
  if (NumErrors || std::uncaught_exceptions())
    return;
  const char *Begin = Tokens[Rule.FirstToken].Text.begin();
  StringRef Text(Begin, position() == Rule.FirstToken
                            ? 0
                            : Tokens[position() - 1].Text.end() - Begin);
  switch (Rule.Index) {
#define FVS_NODE(Name)                                                         \
  case Rule##Name:                                                             \
    return Tree.reduce(Rule.Mark, Node::Name, Text);
#include "Node.def"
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
    if (!Depth && End >= position() &&
        (T.is(";") || T.Text.empty() || EndsBody)) {
      ++End;
      break;
    }
  }
  while (position() < End)
    _input->consume();
}

void TreeParser::recoverOrUnwind(const std::exception_ptr &Problem) {
  if (Open.size() == 1 || peek().K == Token::End)
    throw StopParsing();
  if (!isList(Open.end()[-2].Index))
    std::rethrow_exception(Problem);
  skipItem(Open.back().FirstToken);
}

std::vector<size_t> TreeParser::expectedTypes() {
  std::vector<ssize_t> Types = getExpectedTokens().toList();
  return {Types.begin(), Types.end()};
}

/// What the user could have written, in words.
std::string TreeParser::describe(ArrayRef<size_t> Expected) {
  if (Expected.size() > 1) {
    // The outermost construct that would have begun here says most.
    for (const OpenRule &Rule : Open) {
      if (Rule.FirstToken != position() && &Rule != &Open.back())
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
        if (Rule.FirstToken != position())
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
    throw StopParsing();
}

void TreeParser::reportUnexpected(ArrayRef<size_t> Expected) {
  if (std::exchange(Blamed, position()) == position())
    return;
  const Token &T = peek();
  bool AtItem = isList(Open.back().Index);

  // A misspelt keyword reads as the name that starts a transition, a
  // production or an update, if one may stand there.
  bool AfterFirstName =
      position() && Tokens[position() - 1].isName() &&
      position() == Open.back().FirstToken + 1 &&
      llvm::is_contained<size_t>(
          {RuleTransition, RuleProduction, RuleAssignStmt}, Open.back().Index);
  const Token &Word = Tokens[position() - AfterFirstName];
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
  if (IsMissing && position()) {
    StringRef Last = Tokens[position() - 1].Text;
    return error(locationOf(Last.drop_front(Last.size())), Message);
  }
  error(T.location(), Message + ", found '" + T.Text + "'" + hint());
}

const Node *TreeParser::run(function_ref<void()> StartRule) {
  bool Stopped = false;
  try {
    StartRule();
  } catch (const StopParsing &) {
    Stopped = true;
  }
  if (!NumErrors && (Stopped || Tree.TooDeep)) {
    StringRef Place = Tree.TooDeep ? Tree.TooDeep->Source : peek().Text;
    Diags.error(locationOf(Place.take_front()),
                "this nests more than " + Twine(MaxNesting) + " levels deep");
    return nullptr;
  }
  return NumErrors ? nullptr : Tree.top();
}

const Node *frontend::parseDeclarations(Context &Ctx, Diagnostics &Diags,
                                        StringRef Text, Language Lang) {
  std::vector<Token> Tokens = lex(Diags, Text);
  if (Tokens.empty())
    return nullptr;
  if (Lang == Language::Grammar)
    Tokens = endBareProductions(Tokens);
  TreeParser P(Ctx, Diags, std::move(Tokens));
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
  TreeParser P(Ctx, Diags, std::move(Tokens));
  const Node *Root = P.run([&] { P.definition(); });
  return Root ? Root->expression() : nullptr;
}
