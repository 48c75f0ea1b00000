//===- Syntax.h - Types, values and expressions in PVS --------------------===//
//
// Every integer type is `int` and every function is total, so that PVS asks
// for no proof of a bound: Logic states the bounds as conditions instead. An
// opaque type is `int` too, which has no end of values and needs no axiom to
// keep the named ones apart.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_SYNTAX_H
#define FVS_LIB_TARGET_PVS_SYNTAX_H

#include "Model.h"
#include "Theory.h"

namespace fvs::pvs {

class Syntax {
public:
  /// How tightly a piece of text binds.
  enum Level : uint8_t {
    Loosest,
    Disjunct,
    Conjunct,
    Negated,
    Compared,
    Updated,
    Summand,
    Factor,
    Tightest
  };

  explicit Syntax(Model &Sys);

  std::string type(const Type &T);
  std::string value(const Type &T, Value V);
  /// \p E, about the state s, the event e and the next state t, in parentheses
  /// if it binds less tightly than \p Least.
  std::string expr(const Expr *E, Level Least = Loosest);
  std::string event(const Event &Ev, ArrayRef<const Expr *> Args);
  StringRef name(const Event &Ev) { return Spelling[&Ev]; }
  std::string accessor(const Event &Ev, unsigned Param) {
    return Spelling[&Ev.Params[Param]];
  }
  /// The field of State that holds a variable, or of a record.
  std::string field(const Variable &V) { return Spelling[&V]; }
  std::string field(const Field &F) { return Spelling[&F]; }
  std::string place(StateId S) const;
  bool hasNamedPlaces() const { return !PlaceNames.empty(); }
  /// Gives the variable or signal \p Key a name, for as long as a Scope lasts.
  std::string bind(const void *Key, StringRef Wanted);
  /// The same, with the term \p Text in place of a name.
  void alias(const void *Key, StringRef Text) { Bound.emplace_back(Key, Text); }
  std::string nameOf(const void *Key) const;
  /// "name: type" for each of \p Vars, which this binds.
  Texts bindAll(ArrayRef<const Variable *> Vars);
  /// The same for variables that are bound.
  Texts declarations(ArrayRef<const Variable *> Vars);
  Texts namesOf(ArrayRef<const Variable *> Vars) const;

  class Scope {
  public:
    explicit Scope(Syntax &S) : S(S), Size(S.Bound.size()) {}
    Scope(const Scope &) = delete;
    ~Scope();

  private:
    Syntax &S;
    size_t Size;
  };

  Model &Sys;
  Names Ids;
  /// The types, constants and functions that printed text has needed so far.
  Theory Prelude;
  /// The rewrite rules among them, which decide equalities.
  Texts Rewrites = {"cons_equal", "the_rest?"};
  Texts TableNames;
  /// For each place: its steps, and its test for being final.
  Texts StepsFrom, Finals;
  bool HasEveryone = false;
  /// Whether a proof needs event_1, the list of every step, and `listing`.
  bool ListsSteps = false;
  /// What could not be printed, if anything.
  std::string Unsupported;

private:
  struct Text {
    std::string Body;
    Level Binds = Tightest;
    std::string at(Level Least) const {
      return Binds < Least ? "(" + Body + ")" : Body;
    }
  };

  Text print(const Expr &E);
  Text leaf(const Expr &E);
  Text infix(const Expr &E, StringRef Operator, Level Binds, Level Operands);
  Text collection(const Expr &E);
  Text equality(const Expr *A, const Expr *B);
  Text membership(const Expr *Member, const Expr *Source);
  Text quantifier(const Expr &E);
  Text collect(const Expr &E);
  Text tabulate(const Expr &E);
  Text extremum(const Expr &E);
  std::string setOf(const Type &T,
                    function_ref<const Expr *(const Expr *)> Test);
  std::string lambda(const Variable &V, const Expr *Body);
  bool canList(const Expr &Source) const;
  /// The members of \p Source, as a list.
  std::string members(const Expr &Source);
  std::string call(StringRef Function, const Type &Instance,
                   ArrayRef<std::string> Args);
  std::string declareType(const Type &T);
  std::string function(const Function &F);
  std::string typeTest(const Type &T);

  Logic &L;
  StringRef State = "s";
  Texts PlaceNames;
  llvm::DenseMap<const void *, std::string> Spelling;
  llvm::DenseMap<const Type *, std::string> TypeTests;
  llvm::DenseMap<std::pair<const Type *, Value>, std::string> Constants;
  std::vector<std::pair<const void *, std::string>> Bound;
  llvm::StringSet<> InScope;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_SYNTAX_H
