install(PROGRAMS run DESTINATION libexec/warpsight/bench RENAME peaks)
