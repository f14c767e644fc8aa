# The `run_code` request: a caller's statements, in the global environment, as Rscript runs them.

MAX_NAMED <- 200
MAX_OPENED <- 20000
OPENED <- new.env()

ran_code <- function(request, args) {
  code <- tryCatch(parse(text = args[["code"]], keep.source = TRUE), error = function(error) {
    fail("SyntaxError", sub("^<text>:", "Line ", conditionMessage(error)), "\nNone of the code ran. This is R.")
  })
  inputs <- lapply(args[["inputs"]], from_argument)
  list2env(inputs, globalenv())
  watch_files()
  on.exit(OPENED$paths <- NULL)
  reply <- reply_to(request, function() last_value(code, request[["places"]]), list())
  reply$used <- I(library_calls(code))
  reply$opened <- I(utils::head(unique(OPENED$paths), MAX_OPENED))
  reply
}

# Code can compute the names of files. Even compiled readers hand them to one of these functions first.
watch_files <- function() {
  OPENED$paths <- character()
  for (name in if (is.null(OPENED$note)) c("file", "gzfile", "bzfile", "xzfile", "normalizePath")) {
    OPENED$note <- function(path) {
      if (!is.null(OPENED$paths) && is_text(path) && nzchar(path) && !startsWith(path, R.home())) {
        OPENED$paths[length(OPENED$paths) + 1] <- if (startsWith(path, "/")) path else file.path(getwd(), path)
      }
    }
    watched <- get(name, baseenv())
    body(watched) <- call("{", as.call(list(OPENED$note, as.name(names(formals(watched))[1]))), body(watched))
    unlockBinding(name, baseenv())
    assign(name, watched, baseenv())
    lockBinding(name, baseenv())
  }
}

last_value <- function(code, places) {
  for (at in seq_along(code)) {
    statement <- with_places(code[[at]], places)
    seen <- withCallingHandlers(
      withVisible(eval(statement, globalenv())),
      error = function(error) stop(explained(error, code, at))
    )
    if (seen$visible && at == length(code)) {
      return(seen$value)
    }
    if (seen$visible) print(seen$value)
  }
  NULL
}

# `places` has the path for each text that names a file which the working directory cannot show.
with_places <- function(code, places) {
  if (is_text(code) && code %in% names(places)) {
    return(places[[code]])
  }
  for (at in if (is.call(code) && length(places)) seq_along(code)) {
    if (is.call(code[[at]]) || is_text(code[[at]])) code[[at]] <- with_places(code[[at]], places)
  }
  code
}

explained <- function(error, code, at) {
  place <- attr(code, "srcref")[[at]]
  message <- conditionMessage(error)
  meant <- meant_by(message, code[[at]])
  error$used <- meant$targets
  error$advice <- paste0(
    "\n",
    c(
      paste0("Line ", place[1], ": ", substr(trimws(as.character(place)[1]), 1, 300)),
      meant$notes,
      "What ran before it stays in effect."
    )
  )
  error
}

# For a wrong name or argument: sentences on what exists, and the targets that they speak of.
meant_by <- function(message, statement) {
  missing <- regmatches(message, regexec("could not find function \"(.+)\"|'(.+)' is not an exported", message))[[1]]
  if (length(missing)) {
    distances <- utils::adist(paste0(missing[2], missing[3]), LIBRARY$exports, ignore.case = TRUE)[1, ]
    names <- LIBRARY$exports[distances == min(distances) & distances <= 3]
    form <- "Did you mean %s::%s(%s)?"
  } else {
    names <- if (grepl("argument", message, fixed = TRUE)) intersect(all.names(statement), LIBRARY$exports)
    form <- "The signature is %s::%s(%s)."
  }
  names <- Filter(function(name) is.function(library_function(name)), utils::head(names, 2))
  parameters <- vapply(names, function(name) toString(names(parameters_of(library_function(name)))), "")
  list(notes = sprintf(form, LIBRARY$name, names, parameters), targets = sprintf("%s::%s", LIBRARY$name, names))
}

library_calls <- function(code) {
  tokens <- utils::getParseData(code)
  called <- intersect(tokens$text[tokens$token == "SYMBOL_FUNCTION_CALL"], LIBRARY$exports)
  own <- called[!vapply(called, exists, NA, envir = globalenv(), inherits = FALSE)]
  sprintf("%s::%s", LIBRARY$name, utils::head(own, MAX_NAMED))
}
