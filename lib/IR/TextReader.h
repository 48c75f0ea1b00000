//===- TextReader.h - The reader of .air text -----------------------------===//
//
// It resolves names and builds the IR, and leaves the types of operands to the
// verifier. After a fault its functions return harmless stand-ins.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_IR_TEXTREADER_H
#define FVS_LIB_IR_TEXTREADER_H

#include "ScopedMap.h"
#include "TokenReader.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Composition.h"
#include "fvs/IR/Module.h"
#include "fvs/IR/Rule.h"

namespace fvs::air {

class Reader : private TokenReader {
public:
  Reader(Module &M, StringRef Text)
      : TokenReader(M.Ctx, M.Symbols, Text), M(M), Text(Text) {}
  Error read();

private:
  /// A name, a number after '#', or both.
  struct Reference {
    StringRef Name;
    bool IsNumbered = false;
    /// The two together, as messages show them.
    std::string Key;
    Location Loc;
  };

  /// Takes out of scope what is bound while it lives, and limits nesting.
  struct Scope {
    explicit Scope(Reader &R);
    ~Scope();
    Reader &R;
    size_t Size;
    unsigned Depth;
  };

  /// The index of the current token in \p Keywords, which is then skipped.
  std::optional<unsigned> acceptAny(ArrayRef<StringRef> Keywords);
  void deepen();

  // ReadTextExpr.cpp
  StringRef readText();
  Reference readReference();
  template <typename T>
  const T *find(const llvm::StringMap<const T *> &Table, StringRef What) {
    Reference Ref = readReference();
    const T *Found = Table.lookup(Ref.Key);
    if (!Found)
      fail(Ref.Loc, "unknown " + What + " '" + Ref.Key + "'");
    return Found;
  }
  const Event *readEvent();
  const Type *readType();
  Type readDefinition();
  std::vector<Field> readFields(StringRef Close);
  unsigned readField(ArrayRef<Field> Fields);
  std::pair<std::string, const Variable *> readVariable();
  const Variable *bindVariable();
  std::vector<const Variable *> bindParams();
  const Expr *readExpr();
  std::vector<const Expr *> readExprs(bool AllowAny = false);
  Expr *readInfix(const Type *Stated);
  Expr *readOperand();
  Expr *readPrimary();
  Expr *readCall(const Type *Stated);
  Expr *finish(Expr E, ArrayRef<const Expr *> Ops = {});

  // ReadText.cpp
  void adoptModule();
  bool readDeclaration();
  void readTypeDeclaration();
  void readFunction();
  void readPeer();
  void readEventDeclaration(bool IsInternal);
  Endpoint readEndpoint();
  void readSignal();
  void readGhostDefinition();
  void readPredicates();
  void disagree(const Reference &Ref);

  // ReadTextAutomaton.cpp
  std::optional<DimId> readDimension(const Event *Ev);
  Label readComparison(DimId D);
  Label readEventTest();
  Label readLabelAtom();
  Label readLabel();
  Acceptance readAcceptance();
  void readEdge(Graph &G);
  void readAutomaton(Automaton &A);

  // ReadTextUnits.cpp
  void readUnit(Role Purpose);
  void readInterface(Interface &Shows);
  Scenario readScenario();
  void readRule(Rule &R);
  Term readTerm();
  std::vector<Stmt> readBlock();
  Transition readTransition();
  void readGuarded(GuardedAutomaton &A);
  const Network *readNetwork();

  Module &M;
  StringRef Text;
  unsigned Depth = 0;
  ScopedMap<std::string, const Variable *> Bound;
  llvm::StringMap<const Type *> Types;
  llvm::StringMap<const Function *> Functions;
  llvm::StringMap<const Event *> Events;
  llvm::StringMap<const Signal *> Signals;
  llvm::StringMap<const Unit *> Units;
  /// What the module has by name, from this text or from earlier files.
  llvm::StringMap<const Type *> ModuleTypes;
  llvm::StringMap<const Function *> ModuleFunctions;
  /// The module's earlier types without a name, until this text claims them.
  std::vector<const Type *> Unclaimed;
  /// The defined ghosts that await their definition, with their parameters.
  llvm::StringMap<std::pair<Signal *, decltype(Bound)>> Undefined;
  /// The highest target of an edge so far, and where it stands.
  std::pair<StateId, Location> FurthestState;
  std::vector<const Expr *> Predicates;
  std::vector<Label> NamedLabels;
  /// Labels by their text, which spares parsing most edges.
  llvm::DenseMap<StringRef, Label> SeenLabels;
};

} // namespace fvs::air

#endif // FVS_LIB_IR_TEXTREADER_H
