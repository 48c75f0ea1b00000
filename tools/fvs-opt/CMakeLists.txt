add_fvs_tool(fvs-opt FVSDriver)
