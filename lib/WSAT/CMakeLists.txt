add_fvs_library(FVSWSAT FVSIR)
