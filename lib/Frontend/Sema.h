//===- Sema.h - Names, types and expressions ------------------------------===//
//
// What the four languages share. A declaration is lowered when it is first
// used, so the order in the files does not matter. Whatever fails gives null
// after one message, and null is then passed on in silence.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_FRONTEND_SEMA_H
#define FVS_LIB_FRONTEND_SEMA_H

#include "Library.h"
#include "fvs/IR/EnumeratorIndex.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

namespace fvs::frontend {

class SystemLowering;
struct Local;

/// How many nodes an expression may have, with its calls written out. It is
/// also how far expansions may make a module outgrow its source.
constexpr uint64_t MaxExpansion = 1'000'000;

/// What an expression may read, besides constants and bound names.
enum Access : unsigned {
  ReadsEvents = 1,
  ReadsInternalActions = 2,
  /// Signals, and defined ghosts as they are before the step.
  ReadsSignals = 4,
  /// Free ghosts, and defined ghosts as they are after the step.
  ReadsGhosts = 8,
  ReadsMessages = 16,
  ReadsControl = 32,
  ReadsEnabled = 64,
  RuleAccess = ReadsEvents | ReadsSignals | ReadsGhosts,
  StateAccess = ReadsMessages | ReadsControl | ReadsEnabled
};

/// The use of a `let`, a pattern, a `proc` or a system's signal.
struct Expansion {
  const Node *Decl = nullptr;
  const Expansion *Outer = nullptr;
};

struct Scope {
  /// Where this is, for messages: "a guard".
  StringRef Place = "a constant";
  unsigned May = 0;
  /// The system whose variables are in scope.
  SystemLowering *System = nullptr;
  const Local *Locals = nullptr;
  const Expansion *Within = nullptr;
  /// The name on the left of an update, which can mean only a variable.
  const Node *Updated = nullptr;
};

/// A bound name, or the parameters of a step.
struct Local {
  StringRef Name;
  Location Loc;
  /// Null if it has an error, or is one of the kinds below.
  const Expr *Val = nullptr;
  /// An argument that is lowered at each use, where it was written.
  const Node *Syntax = nullptr;
  const Scope *Closure = nullptr;
  /// A step, of whose parameters the first NumParams are in scope.
  const Event *Ev = nullptr;
  unsigned NumParams = 0;
  /// For an earlier step: the Step node, whose arguments the system saves.
  const Node *Earlier = nullptr;
  const Local *Outer = nullptr;
};

/// A name that is declared for the whole module.
struct Symbol {
  enum class Kind : uint8_t {
    Const,
    Fn,
    Let,
    Event,
    Signal,
    Type,
    Peer,
    Pattern
  };
  enum class Progress : uint8_t { Fresh, Busy, Done, Failed };

  Kind K = Kind::Const;
  Progress State = Progress::Fresh;
  /// The module had it already.
  bool IsGiven = false;
  StringRef Name;
  Location Loc;
  SmallVector<const Node *, 1> Decls;
  /// The value from -D.
  const Node *Override = nullptr;

  const Expr *Val = nullptr;
  const Function *Fn = nullptr;
  const Event *Ev = nullptr;
  const Signal *Sig = nullptr;
  const Type *Ty = nullptr;
  const Peer *P = nullptr;

  /// "an event", for messages.
  StringRef describe() const;
};

/// A name, and what is applied to it.
struct NameUse {
  const Node &Head;
  const Node *Arguments = nullptr;
  bool IsPrimed = false;
  Location Loc;
};

class Sema {
public:
  Sema(Module &M, Diagnostics &Diags)
      : M(M), Ctx(M.Ctx), Library(M.Ctx, Diags), Diags(Diags) {}

  Module &M;
  Context &Ctx;
  llvm::StringMap<Symbol> Values, Types, Peers, Patterns;
  PatternLibrary Library;

  /// \name Messages. Each is printed once, however often its text is expanded.
  /// @{
  std::nullptr_t error(Location Loc, const Twine &Message);
  void warning(Location Loc, const Twine &Message);
  /// Goes with the latest error or warning.
  void note(Location Loc, const Twine &Message);
  /// For input past a limit: nothing more is lowered.
  std::nullptr_t giveUp(Location Loc, const Twine &Message);
  std::nullptr_t giveUpOnDepth(Location Loc);
  std::nullptr_t giveUpOnSize(Location Loc);
  bool hasGivenUp() const { return GaveUp; }
  /// Errors so far, those that were not printed again included.
  unsigned numFailures() const { return NumFailures; }
  /// Reports \p Name if \p Seen has it, and otherwise adds it.
  bool checkUnique(llvm::StringMap<Location> &Seen, const Node &Name);
  /// @}

  /// \name Declarations
  /// @{
  void declareAll(ArrayRef<ParsedFile> Files);
  void declareImplicitEvent(const Node &Step);
  void define(StringRef NameAndValue);
  /// Lowers every declaration but the units, and fills the alphabet.
  void lowerDeclarations();
  static Symbol *find(llvm::StringMap<Symbol> &Table, StringRef Name);
  /// Lowers \p S if that is still to do, and says whether it is good.
  bool resolve(Symbol &S, Location Use);
  /// The event that a Signature or an ActionDecl declares.
  Event *makeEvent(const Node &Decl);
  /// @}

  /// \name Types
  /// @{
  const Type *lowerType(const Node &N);
  /// The type of a Field, a Signal or another node that has a Type child.
  const Type *declaredType(const Node &N, const Type *Default = nullptr);
  /// The value that a variable starts with; null if it would be opaque.
  const Expr *defaultValue(const Type *T, Location Loc);
  /// @}

  /// \name Scopes
  /// @{
  Scope with(Scope S, Local L);
  Scope withVariable(const Scope &S, StringRef Name, const Variable *V);
  Scope withParameters(const Scope &S, const Event *Ev, Location Loc);
  const Variable *makeVariable(const Node &Name, const Type *Ty);
  /// Binds the Field children of \p N; false if any is bad.
  bool bindFields(const Node &N, Scope &S, std::vector<const Variable *> &Vars);
  /// Follows \p N while it is a name for an argument, and updates \p S.
  static const Node &unwrap(const Node &N, Scope &S);
  /// Calls \p Lower in the scope of the body of \p Decl, unless Decl is cyclic
  /// or has errors. Its parameters are not yet bound.
  void expand(const Node &Decl, Location Use, const Scope &S,
              function_ref<void(Scope)> Lower);
  /// Binds the Parameter children of a `let` or a pattern to the arguments.
  bool bindParameters(const Node &Decl, const NameUse &Use, const Scope &Caller,
                      Scope &Inner);
  /// Checks the body of a `let`, a pattern or a `proc` that may never be used.
  void checkTemplate(const Node &Decl, function_ref<void(Scope)> Lower);
  /// Counts one level of recursion and one node, for as long as it lives.
  class Descent;
  /// @}

  /// \name Expressions
  /// @{
  /// \p Hint settles the type of literals such as `[]` and "alice".
  const Expr *lower(const Node &N, const Scope &S, const Type *Hint = nullptr);
  /// An expression that can be compared with values of \p Ty.
  const Expr *expect(const Node &N, const Scope &S, const Type *Ty);
  /// An expression whose value is checked against the bounds of \p Ty.
  const Expr *convert(const Node &N, const Scope &S, const Type *Ty);
  /// The same for what reads no state, where a bad value is an error now.
  const Expr *convertNow(const Node &N, const Scope &S, const Type *Ty);
  const Expr *test(const Node &N, const Scope &S) {
    return expect(N, S, Ctx.boolType());
  }
  /// What a name can range over: a list, a set, a range or a finite type.
  const Expr *lowerSource(const Node &N, const Scope &S,
                          const Type *Member = nullptr);
  /// One node for each of \p Params, from \p Arguments, which may be null. With
  /// \p IsPattern any may be `_` or left out, and is then null.
  std::optional<SmallVector<const Node *, 4>>
  matchArguments(StringRef Callee, ArrayRef<StringRef> Params,
                 const Node *Arguments, Location Loc, bool IsPattern = false);
  std::optional<SmallVector<const Node *, 4>>
  matchArguments(const Event &Ev, const Node *Arguments, Location Loc);
  /// Converts the arguments of \p Use to the types of \p Params.
  bool lowerArguments(ArrayRef<const Variable *> Params, const NameUse &Use,
                      const Scope &S, SmallVectorImpl<const Expr *> &Args);
  /// The event of that name, if it is one; no message.
  const Event *findEvent(StringRef Name, Location Use);
  /// Whether \p Name is bound, a variable, or declared as anything but a type.
  bool isValue(StringRef Name, const Scope &S);
  std::nullptr_t unknownName(const Node &Name, StringRef What, const Scope &S,
                             ArrayRef<StringRef> More = {});
  /// \p E, unless it is past the limits on depth and size.
  const Expr *checkSize(const Expr *E, Location Loc);
  /// @}

private:
  struct Measure {
    uint64_t Size = 1, Work = 1;
    unsigned Depth = 1;
    /// Evaluating it would list an opaque type's values.
    bool ListsOpaque = false;
  };

  // Declarations.cpp
  void declareGiven();
  void declareIn(const Node &Container);
  void declare(llvm::StringMap<Symbol> &Table, Symbol::Kind K, const Node &N);
  bool lowerDeclaration(Symbol &S, const Node &Decl, bool IsFirst);
  bool lowerConst(Symbol &S, const Node &Decl, bool IsFirst);
  bool lowerEvent(Symbol &S, const Node &Decl, bool IsFirst);
  bool lowerSignal(Symbol &S, const Node &Decl, bool IsFirst);
  const Function *lowerFunction(const Node &Decl);
  std::optional<Endpoint> lowerEndpoint(const Node &N, const Event &Ev);
  void lowerGhost(Signal &Ghost, const Node &Decl);
  bool disagree(const Symbol &S, const Node &Decl);

  // Types.cpp
  const Type *lowerNamedType(const Node &Decl);
  Type *lowerDefinition(const Node &N);
  const Type *nameInlineType(Type *T, const Node &N);
  const Type *lowerGeneric(const Node &N);
  std::optional<std::pair<Value, Value>> lowerBounds(const Node &Low,
                                                     const Node &High);
  std::optional<Value> lowerInteger(const Node &N);
  const Type *findType(StringRef Name, Location Use, bool &Exists);
  void addType(const Type *T);
  const Type *checkSize(const Type *T, Location Loc);
  const Type *commonType(const Type *A, const Type *B);

  // Constants.cpp
  Measure measure(const Expr &E);
  uint64_t countMembers(const Expr &Source);
  /// \p E as a Constant where that is possible now; null if it fails.
  const Expr *fold(const Expr *E);

  // Names.cpp
  const Expr *lowerName(const NameUse &Use, const Scope &S, const Type *Hint);
  const Expr *lowerParameter(const Node &Name, const Local &Step,
                             const Scope &S, const Type *Hint);
  const Expr *readParameter(const Local &Step, unsigned Index, Location Loc,
                            const Scope &S);
  const Expr *lowerSymbol(Symbol &Sym, const NameUse &Use, const Scope &S,
                          const Type *Hint);
  bool hasEnumerator(const Type *T, StringRef Name);
  const Expr *lowerEnumerator(const Node &Name, const Type *Hint);
  const Expr *lowerEventTest(const Event &Ev, const NameUse &Use,
                             const Scope &S);
  const Expr *lowerSignalRead(const Symbol &Sym, const NameUse &Use,
                              const Scope &S);
  const Expr *lowerBuiltin(const NameUse &Use, const Scope &S,
                           const Type *Hint);
  const Expr *lowerGuarded(const Node &N, const Expr &Label, const Scope &S);
  const Expr *lowerMember(const Node &N, const Scope &S);
  bool require(unsigned What, const Scope &S, Location Loc, const Twine &Name);

  // Expressions.cpp
  const Expr *lowerNode(const Node &N, const Scope &S, const Type *Hint);
  bool needsHint(const Node &N, Scope S);
  /// Lowers \p Nodes to values of compatible types, and gives the least type
  /// that holds them all.
  const Type *lowerAlike(ArrayRef<const Node *> Nodes, const Scope &S,
                         const Type *Hint, SmallVectorImpl<const Expr *> &Ops);
  const Expr *lowerPrefix(const Node &N, const Scope &S);
  const Expr *lowerInfix(const Node &N, const Scope &S, const Type *Hint);
  const Expr *lowerSum(const Node &N, const Scope &S, const Type *Hint);
  const Expr *lowerMembership(const Node &N, const Scope &S);
  const Expr *lowerSubscript(const Node &N, const Scope &S);
  const Expr *arithmetic(Expr::Kind K, ArrayRef<const Expr *> Ops,
                         Location Loc);
  std::nullptr_t mismatch(const Expr &E, Location Loc, const Twine &Wanted);

  // Literals.cpp
  const Expr *lowerNumber(const Node &N, bool IsNegative, Location Loc);
  const Expr *lowerString(const Node &N, const Type *Hint);
  const Expr *lowerCollection(const Node &N, const Scope &S, const Type *Hint);
  const Expr *lowerComprehension(const Node &N, const Scope &S,
                                 const Type *Hint);
  const Expr *lowerMap(const Node &N, const Scope &S, const Type *Hint);
  const Expr *lowerRecord(const Node &N, const Type *Ty, const Expr *Base,
                          Location Loc, const Scope &S);

  Diagnostics &Diags;
  llvm::StringSet<> Printed;
  bool WasPrinted = false, GaveUp = false;
  unsigned NumFailures = 0;

  std::vector<Symbol *> Declared;
  llvm::StringMap<SmallVector<const Type *, 1>> Enumerators;
  EnumeratorIndex EnumeratorValues;
  /// By the names of their parts, and how many are named after each owner.
  llvm::StringMap<SmallVector<const Type *, 1>> InlineTypes;
  llvm::StringMap<unsigned> InlineTypeCounts;
  llvm::DenseMap<const Type *, Measure> TypeMeasures;
  llvm::DenseMap<const Expr *, Measure> Measures;

  /// Declarations whose expansion would only repeat an error.
  llvm::DenseSet<const Node *> Broken;
  /// Where the outermost expansion in progress was asked for.
  Location ExpandedAt;
  unsigned Nesting = 0;
  /// How many more nodes may be lowered.
  uint64_t Allowance = MaxExpansion;
};

class Sema::Descent {
public:
  Descent(Sema &S, Location Loc, unsigned Levels = 1);
  /// False past a limit.
  explicit operator bool() const { return !S.GaveUp; }

private:
  Sema &S;
  llvm::SaveAndRestore<unsigned> Level;
};

/// Whether \p N is the word for no step.
inline bool isEmptyWord(const Node &N) {
  return N.is("empty") || N.is("\xCE\xB5");
}

/// Whether the two have the same values, even if they were declared apart.
bool areAlike(const Type &A, const Type &B);
bool hasOpaque(const Type &T);

/// The position of \p Name among \p Fields.
std::optional<unsigned> findField(ArrayRef<Field> Fields, StringRef Name);
SmallVector<StringRef, 4> namesOf(ArrayRef<Field> Fields);

/// The strongly connected component of each of \p Size nodes, numbered in the
/// order in which a depth-first search leaves them.
std::vector<unsigned>
findComponents(unsigned Size, ArrayRef<std::pair<unsigned, unsigned>> Edges);

} // namespace fvs::frontend

#endif // FVS_LIB_FRONTEND_SEMA_H
