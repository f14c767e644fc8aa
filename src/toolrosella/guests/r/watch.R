# One call, and all that it did. The tracer and the worker watch calls in the same way.

# `perform` makes the call. With `closely`, the outcome has a witness and effects.
watched <- function(perform, arguments, closely) {
  begin_drawing()
  seen <- if (closely) watched_closely(perform, arguments) else drawn(perform)
  if (closely) {
    seen$witness <- tryCatch(witness_of(seen, arguments), error = function(error) {
      list(edition = EDITION, void = paste("Its result cannot be described:", conditionMessage(error)))
    })
  }
  seen
}

drawn <- function(perform) {
  seen <- withVisible(perform())
  if (is_deferred_plot(seen$value)) {
    tryCatch(print(seen$value), error = function(error) {
      warning("It cannot be drawn: ", conditionMessage(error), call. = FALSE)
    })
  }
  c(seen, list(drawing = end_drawing()))
}

watched_closely <- function(perform, arguments) {
  rm(list = ls(GAPS), envir = GAPS)
  mutable <- Filter(is.environment, arguments)
  states <- lapply(mutable, digest)
  texts <- unlist(Filter(is_text, arguments))
  before <- file_stamps(texts)
  began <- proc.time()[["elapsed"]]
  seen <- with_printed(function() drawn(perform))
  seconds <- proc.time()[["elapsed"]] - began
  after <- file_stamps(texts)
  seen$files <- names(after)[!paste(names(after), after) %in% paste(names(before), before)]
  later <- lapply(mutable, digest)
  seen$changed <- later[!as.logical(Map(identical, states, later))]
  outputs <- names(texts)[normalizePath(as.character(texts), mustWork = FALSE) %in% seen$files]
  seen$effects <- list(
    observed = TRUE,
    writes = length(seen$files) > 0,
    mutates = length(seen$changed) > 0,
    outputs = I(as.character(outputs)),
    seconds = seconds
  )
  seen
}

with_printed <- function(perform, split = TRUE) {
  buffer <- rawConnection(raw(), "w")
  depth <- sink.number()
  sink(buffer, split = split)
  on.exit({
    while (sink.number() > depth) {
      sink()
    }
    close(buffer)
  })
  seen <- perform()
  c(seen, list(printed = rawToChar(rawConnectionValue(buffer))))
}

# The files in the working directory, and those that arguments name elsewhere.
file_stamps <- function(texts) {
  named <- as.character(texts)[startsWith(as.character(texts), "/") & nchar(texts, "bytes") < 1000]
  paths <- c(utils::head(list.files(full.names = TRUE, recursive = TRUE), 2000), named)
  about <- file.info(paths, extra_cols = FALSE)
  kept <- about$isdir %in% FALSE & about$size > 0
  stamps <- structure(
    sprintf("%.0f %.6f", about$size, as.numeric(about$mtime)),
    names = normalizePath(paths, mustWork = FALSE)
  )
  stamps[kept & !duplicated(names(stamps))]
}
