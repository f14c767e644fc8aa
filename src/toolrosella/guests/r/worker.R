# The worker: docs/guest-protocol.md, for R.

MAX_WARNINGS <- 50

main <- function() {
  descriptor <- function(name, mode) file(file.path("/dev/fd", Sys.getenv(name)), mode, raw = TRUE)
  HOST$requests <- descriptor("TOOLROSELLA_REQUESTS", "r")
  HOST$replies <- descriptor("TOOLROSELLA_REPLIES", "w")
  start <- next_request()
  failure <- answering(function() {
    load_library(start[["config"]][["package"]])
    prepare_figures()
    NULL
  })
  if (!is.null(failure)) {
    return(answer(failure))
  }
  answer(list(ready = TRUE, copies = TRUE, resets = isTRUE(start[["replay"]]), interrupts = !isTRUE(start[["replay"]])))
  HOST$replay <- isTRUE(start[["replay"]])
  if (!HOST$replay) {
    return(suspendInterrupts(serve()))
  }
  preload_fonts()
  # A forked copy does the work, so that a reset is only the end of that copy.
  while (identical(suppressWarnings(parallel::mccollect(parallel::mcparallel(serve())))[[1]], "reset")) {
    answer(json_object())
  }
}

next_request <- function() {
  line <- readLines(HOST$requests, n = 1)
  if (length(line)) from_json(line)
}

answer <- function(reply) {
  flush(stdout())
  flush(stderr())
  write_json(reply, HOST$replies)
}

serve <- function() {
  folder <- getwd()
  while (!is.null(request <- next_request())) {
    if (request[["op"]] == "reset") {
      return("reset")
    }
    answer(answering(function() interruptibly(respond(request))))
    setwd(folder)
  }
}

# The host signals until it has an answer, so a signal may be left over from an earlier request.
interruptibly <- function(work) {
  tryCatch(allowInterrupts(Sys.sleep(0)), interrupt = identity)
  tryCatch(allowInterrupts(work), interrupt = function(signal) fail("Cancelled", "The call was interrupted."))
}

answering <- function(work) {
  warnings <- character()
  HOST$made_integers <- FALSE
  note <- function(warning) {
    if (HOST$made_integers && !HOST$replay && grepl("integer overflow", conditionMessage(warning), fixed = TRUE)) {
      fail(
        "InvalidArguments",
        "Whole numbers were passed as R's integers, as in the examples, and overflowed. ",
        'Give them as {"$kind": "float", "value": ...}.'
      )
    }
    if (length(warnings) < MAX_WARNINGS) {
      warnings <<- union(warnings, conditionMessage(warning))
    }
    tryInvokeRestart("muffleWarning")
  }
  reply <- tryCatch(withCallingHandlers(work(), warning = note), error = function(error) {
    list(error = as_failure(error), used = I(as.character(error[["used"]])))
  })
  if (length(warnings)) {
    reply$warnings <- I(c(reply$warnings, warnings))
  }
  reply
}

as_failure <- function(error) {
  caller <- conditionCall(error)
  place <- if (is.call(caller) && is.symbol(caller[[1]]) && caller[[1]] != "eval") paste0(" (in ", as.character(caller[[1]]), ")")
  type <- class(error)[1]
  list(
    type = if (type == "simpleError") "RError" else type,
    message = paste0(paste(conditionMessage(error), collapse = " "), place, paste(error[["advice"]], collapse = ""))
  )
}

respond <- function(request) {
  args <- request[["args"]]
  switch(
    request[["op"]],
    call = called(request),
    inspect = inspected(request, args),
    operate = reply_to(request, function() operated(args[["op"]], args[["args"]]), list()),
    run_code = ran_code(request, args),
    map = mapped(request),
    describe = described(request[["target"]]),
    export = list(value = exported(from_argument(request[["value"]]), request[["folder"]])),
    release = {
      rm(list = intersect(unlist(request[["handles"]]), names(HANDLES)), envir = HANDLES)
      json_object()
    },
    fail("ProtocolError", "There is no request ", request[["op"]], ".")
  )
}

called <- function(request) {
  target <- request[["target"]]
  definition <- target_function(target)
  name <- sub(".*::", "", target)
  LIBRARY$named <- list()
  values <- call_arguments(definition, request[["args"]], request[["binding"]][["takes"]])
  ordered <- if (is_generic(definition)) object_first(values, name, definition) else values
  reply_to(request, function() call_with(name, definition, ordered), values)
}

# A generic's methods may each have their own name for the object, so it goes by position.
object_first <- function(values, name, definition) {
  firsts <- c(first_parameter(definition), vapply(s3_methods_of(name), first_parameter, ""))
  place <- stats::na.omit(match(firsts, names(values)))[1]
  if (is.na(place)) {
    return(values)
  }
  structure(c(unname(values[place]), values[-place]), first = names(values)[place])
}

# The declared parameters come first, then the unnamed values of `...`, then its named ones.
call_arguments <- function(definition, given, takes) {
  decoded <- function(value, name) {
    forms <- as.character(unlist(takes[[name]])) %or% FORMS_BY_NAME[[name]]
    tryCatch(from_argument(value, forms), InvalidArguments = function(error) {
      fail("InvalidArguments", name, ": ", error$message)
    })
  }
  dots <- dots_name(definition)
  unnamed <- given[[dots]]
  if (!is.list(unnamed) || is_object(unnamed)) {
    unnamed <- if (!is.null(unnamed)) list(unnamed)
  }
  named <- given[names(given) != dots]
  named <- named[order(match(names(named), names(parameters_of(definition))))]
  leading <- names(named) %in% names(parameters_of(definition))
  named <- Map(decoded, named, names(named))
  c(named[leading], lapply(unnamed, decoded, dots), named[!leading])
}

`%or%` <- function(forms, fallback) if (length(forms)) forms else as.character(fallback)

# Values go by variables named as the parameters, since R functions make labels of the code that they were given.
call_with <- function(name, definition, values) {
  frame <- new.env(parent = globalenv())
  frame[[name]] <- definition
  labels <- names(values) %||% character(length(values))
  labels[seq_along(attr(values, "first"))] <- attr(values, "first")
  code <- Map(
    function(value, label, place) {
      if (inherits(value, "toolrosella_unevaluated")) {
        return(value[[1]])
      }
      if (inherits(value, "formula")) {
        return(within_frame(value, frame))
      }
      if (is.null(value) || (is.atomic(value) && length(value) == 1 && is.null(attributes(value)))) {
        return(value)
      }
      own <- names(Filter(function(named) identical(named, value), LIBRARY$named))
      variable <- c(setdiff(c(own, label), c("", name)), paste0("x", place))[1]
      frame[[variable]] <- value
      as.name(variable)
    },
    values,
    labels,
    seq_along(values)
  )
  eval(as.call(c(as.name(name), code)), frame)
}

# Model functions look for their other arguments from the formula's environment.
within_frame <- function(formula, frame) {
  scope <- environment(formula)
  if (identical(scope, globalenv())) {
    return(`environment<-`(formula, frame))
  }
  if (!isTRUE(attr(scope, "variables"))) {
    return(formula)
  }
  # Some look for the formula's own variables where they were called.
  parent.env(frame) <- list2env(as.list(scope), parent = parent.env(frame))
  `environment<-`(formula, list2env(as.list(scope), parent = frame))
}

inspected <- function(request, args) {
  saved <- NULL
  reply <- reply_to(
    request,
    function() {
      value <- part_of(from_argument(args[["handle"]]), args[["path"]])
      if (is_text(args[["save"]]) && nzchar(args[["save"]])) {
        saved <<- save_value(value, args[["save"]])
      }
      value
    },
    list()
  )
  if (!is.null(saved)) {
    reply$files <- I(c(saved, reply$files))
  }
  reply
}

reply_to <- function(request, perform, arguments) {
  seen <- watched(perform, arguments, isTRUE(request[["witness"]]))
  handle <- request[["handle"]]
  shown <- present(seen$value, handle, request[["op"]] != "inspect")
  reply <- list(result = shown$result)
  if (!shown$exact || isTRUE(request[["keep"]])) {
    assign(handle, seen$value, HANDLES)
    reply <- c(reply, list(handle = handle, size = as.numeric(utils::object.size(seen$value))))
  }
  if (length(shown$note)) {
    reply$warnings <- I(shown$note)
  }
  # Nobody looks at the figures of a replay's earlier steps.
  if (length(seen$drawing$pages) && (!HOST$replay || !is.null(seen$witness))) {
    reply$files <- I(save_figures(seen$drawing$pages))
  }
  c(reply, seen[intersect(c("witness", "effects"), names(seen))])
}

described <- function(target) {
  definition <- target_function(target)
  names <- names(parameters_of(definition))
  parameters <- lapply(setdiff(names, "..."), function(name) list(name = name))
  if ("..." %in% names) {
    parameters <- c(
      parameters,
      list(list(name = dots_name(definition), kind = "var_positional"), list(name = "...", kind = "var_keyword"))
    )
  }
  list(
    identity = target,
    kind = "function",
    parameters = parameters,
    documentation = paste0(target, "(", toString(names), ")")
  )
}
