add_fvs_tool(fvs FVSDriver)
