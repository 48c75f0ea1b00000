//===- OptMain.h - fvs-opt, for a tool with passes of its own -------------===//

#ifndef FVS_DRIVER_OPTMAIN_H
#define FVS_DRIVER_OPTMAIN_H

namespace fvs {

/// The whole of fvs-opt, with the passes that registerPass() has added.
int optMain(int Argc, char **Argv);

} // namespace fvs

#endif // FVS_DRIVER_OPTMAIN_H
