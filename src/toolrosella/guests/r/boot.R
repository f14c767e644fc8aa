# Starts one of the guest's programs: Rscript boot.R worker|survey|trace [JOB_FILE]
#
# The guest needs base R alone. It lives below the base environment, so neither the library's names nor the
# variables of an example can hide the functions that it calls.
local(envir = new.env(parent = baseenv()), {
  folder <- dirname(gsub(
    "~+~",
    " ",
    sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1]),
    fixed = TRUE
  ))
  words <- commandArgs(trailingOnly = TRUE)
  calling <- c("library", "code", "arguments", "tables", "figures", "witness", "watch")
  parts <- switch(
    words[1],
    worker = c(calling, "present", "parts", "cells", "copies", "worker"),
    survey = c("library", "manual", "survey"),
    trace = c(calling, "manual", "recording", "tracer", "evidence")
  )
  if (Sys.getenv("TOOLROSELLA_WITNESS") == "1") {
    parts <- c(parts, "first_edition")
  }
  for (part in c("json", parts)) {
    for (definition in parse(file.path(folder, paste0(part, ".R")), keep.source = FALSE)) {
      eval(definition)
    }
  }
  options(warn = 1, width = 100, useFancyQuotes = FALSE)
  invisible(do.call(main, as.list(words[-1])))
})
