//===- Stats.cpp - The size of an automaton, as JSON ----------------------===//

#include "fvs/Format/Stats.h"
#include "llvm/Support/JSON.h"

using namespace fvs;

void fvs::writeStats(const Automaton &A, raw_ostream &OS) {
  std::string Accept;
  llvm::raw_string_ostream AcceptOS(Accept);
  A.G.Accept.print(AcceptOS);
  OS << "{\"name\": "
     << llvm::json::Value(llvm::json::isUTF8(A.Name)
                              ? A.Name.str()
                              : llvm::json::fixUTF8(A.Name))
     << ", \"states\": " << A.G.numStates() << ", \"edges\": " << A.G.numEdges()
     << ", \"final\": " << A.G.finalStates().count() << ", \"acceptance\": \""
     << Accept << "\"}\n";
}
