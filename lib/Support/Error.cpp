//===- Error.cpp - The ways in which a job can stop -----------------------===//

#include "fvs/Support/Error.h"

using namespace fvs;

char InputError::ID;
char LimitError::ID;
char ReportedError::ID;

Error fvs::takeLimit(Error E, std::string &Reason) {
  return llvm::handleErrors(std::move(E), [&](const LimitError &Limit) {
    Reason = Limit.getMessage();
  });
}
