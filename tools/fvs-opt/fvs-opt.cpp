//===- fvs-opt.cpp - Runs passes on a module ------------------------------===//

#include "fvs/Driver/OptMain.h"

int main(int Argc, char **Argv) { return fvs::optMain(Argc, Argv); }
