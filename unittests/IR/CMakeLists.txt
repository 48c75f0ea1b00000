add_fvs_unittest(FVSIRTests FVSIR)
