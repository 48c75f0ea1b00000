//===- Overgrown.cpp - Collections that grow at every step ----------------===//

#include "fvs/Engine/Overgrown.h"

using namespace fvs;

std::optional<Failure> fvs::findOvergrown(const System &Sys,
                                          ArrayRef<Write> Writes) {
  constexpr size_t MaxLength = 2048;
  const Context &Ctx = Sys.module().Ctx;
  for (const Write &W : Writes) {
    const Variable &V = *Sys.slots()[W.Slot];
    const Type *T = V.Ty;
    for (Value Index : W.Path)
      T = T->K == Type::Record ? T->Fields[Index].Ty : T->Element;
    if (T->isCollection() && Ctx.parts(W.Val).size() > MaxLength &&
        !Ctx.countValues(*T))
      return Failure{Failure::TooLarge,
                     ("'" + V.Name + "' keeps growing, past " +
                      Twine(MaxLength) + " elements")
                         .str(),
                     V.Loc};
  }
  return std::nullopt;
}
