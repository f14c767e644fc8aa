# The values of an example as JSON arguments, and its calls as steps.

SMALL <- 30 # a vector up to this long is spelled out even if an earlier call made it
MAX_SPELLED <- 600
MAX_KEPT_BYTES <- 16 * 2^20
MAX_STEPS <- 12
MAX_STEP_SECONDS <- 3
RECENT_CALLS <- 80

RECORD <- new.env()
RECORD$calls <- list()

argument <- function(json, forms = character(), needs = integer()) list(json = json, forms = forms, needs = needs)
of_kind <- function(kind, value, ...) c(list("$kind" = kind, value = value), Filter(Negate(is.null), list(...)))
unrecordable <- function(...) fail("Unrecordable", ...)

# `mentioned` are the variables in the code that gave the value: one of them may be a data set.
as_argument <- function(value, mentioned = character()) {
  forms <- forms_of(value)
  if (is_text(value) && is_input_file(value)) {
    return(argument(kept_file(value), "path"))
  }
  small <- is.atomic(value) && !is.object(value) && length(value) <= SMALL
  found <- if (!small && !is.null(value)) from_earlier(value) %||% from_data_set(value, mentioned)
  found <- found %||% spelled(value, top = TRUE) %||% argument(kept_object(value))
  argument(found$json, forms, found$needs)
}

forms_of <- function(value) {
  if (is.null(value)) {
    return("null")
  }
  if (inherits(value, "formula")) {
    return("formula")
  }
  if (is.function(value)) {
    return("function")
  }
  if (is.data.frame(value)) {
    return(c("table", table_form(value)))
  }
  if (is.factor(value)) {
    return(c("factor", "list"))
  }
  if (inherits(value, c("Date", "POSIXt"))) {
    return(c("datetime", "list"))
  }
  if (is.object(value) || !(is.atomic(value) || is.list(value))) {
    return(paste0("class:", class(value)[1]))
  }
  if (is.list(value)) {
    return(if (is.null(names(value))) "tuple" else "dict")
  }
  one <- switch(typeof(value), logical = "bool", character = "str", complex = "complex", "float")
  many <- if (is.array(value) || one == "float") "array" else paste0("list:", one)
  form <- if (length(value) == 1 && !is.array(value)) one else many
  # R takes one text wherever it takes several.
  c(
    if (!is.null(names(value))) "series",
    form,
    if (form == "list:str") one,
    if (is.numeric(value)) paste0(form, ":", typeof(value))
  )
}

is_input_file <- function(text) {
  nchar(text, "bytes") < 1000 && validUTF8(text) && utils::file_test("-f", text) && file.size(text) > 0
}

kept_file <- function(path, name = basename(path)) {
  if (file.size(path) > MAX_KEPT_BYTES) {
    unrecordable("Its input is over ", MAX_KEPT_BYTES / 2^20, " MiB.")
  }
  kept <- file.path("examples", substr(tools::md5sum(path), 1, 12), name)
  dir.create(dirname(file.path(RECORD$output, kept)), showWarnings = FALSE, recursive = TRUE)
  file.copy(path, file.path(RECORD$output, kept))
  kept
}

kept_object <- function(value) {
  if (is.function(value)) {
    unrecordable("It was given a function that cannot be written as one expression.")
  }
  if (inherits(value, "connection") || typeof(value) == "externalptr") {
    unrecordable("It was given an open connection.")
  }
  if (utils::object.size(value) > MAX_KEPT_BYTES) {
    unrecordable("Its input is over ", MAX_KEPT_BYTES / 2^20, " MiB.")
  }
  path <- tempfile()
  on.exit(unlink(path))
  saveRDS(value, path)
  of_kind("rds", kept_file(path, paste0(gsub("\\W", "_", class(value)[1]), ".rds")))
}

from_earlier <- function(value) {
  recent <- Filter(function(call) call$reusable, rev(utils::tail(RECORD$calls, RECENT_CALLS)))
  for (call in rev(recent)) {
    if (identical(call$value, value)) {
      return(argument(list("$step" = call$name), needs = c(call$id, changers_of(value))))
    }
  }
  for (call in recent) {
    if (!is.null(path <- path_to(value, call$value))) {
      return(argument(list("$step" = call$name, path = path), needs = call$id))
    }
  }
}

# Only an environment can be changed in place.
changers_of <- function(value) {
  if (!is.environment(value)) {
    return(integer())
  }
  unlist(lapply(RECORD$calls, function(call) if (any(vapply(call$changed, identical, NA, value))) call$id))
}

path_to <- function(value, whole) {
  if (!is.list(whole) || length(whole) > 100) {
    return(NULL)
  }
  c(
    grep(
      "^[[:alpha:]][[:alnum:]._]*$",
      names(Filter(function(part) identical(part, value), unclass(whole))),
      value = TRUE
    ),
    list(NULL)
  )[[1]]
}

from_data_set <- function(value, names) {
  for (package in unique(c(LIBRARY$name, .packages()))) {
    for (name in intersect(names, names(data_sets(package)))) {
      whole <- data_set(package, name)
      symbol <- of_kind("symbol", paste0(package, "::", name))
      if (identical(whole, value)) {
        return(argument(symbol))
      }
      if (!is.null(path <- path_to(value, whole))) return(argument(of_kind("part", symbol, path = path)))
    }
  }
}

# The value written out, or NULL if it cannot be. Below the top, the parameter's forms cannot say what JSON means.
spelled <- function(value, top = FALSE) {
  if (is.null(value)) {
    return(argument(NULL))
  }
  if (inherits(value, "formula")) {
    return(spelled_formula(value, top))
  }
  if (is.function(value)) {
    return(spelled_function(value))
  }
  if (length(if (is.list(value)) unlist(value) else value) > MAX_SPELLED || isS4(value)) {
    return(NULL)
  }
  marks <- setdiff(names(attributes(value)), "names")
  if (identical(class(value), "data.frame") && setequal(marks, c("class", "row.names"))) {
    return(spelled_table(value))
  }
  if (is.list(value)) {
    return(if (!length(marks)) spelled_list(value))
  }
  json <- if (is.atomic(value)) spelled_vector(value, marks, top)
  if (!is.null(json)) argument(json)
}

spelled_vector <- function(value, marks, top) {
  if (is.factor(value) && is.null(names(value)) && !anyNA(levels(value)) && length(marks) == 2) {
    return(of_kind("factor", I(as.character(value)), levels = I(levels(value)), ordered = if (is.ordered(value)) TRUE))
  }
  if (identical(class(value), "Date") && is.null(names(value))) {
    return(of_kind("datetime", I(format(value))))
  }
  if (!typeof(value) %in% c("double", "integer", "logical", "character") || !length(value)) {
    return(NULL)
  }
  if (identical(value, NA)) {
    return(of_kind("missing", NULL))
  }
  if (all(is.na(value)) || (is.character(value) && any(value %in% names(SPECIAL_NUMBERS)))) {
    return(NULL)
  }
  json <- if (!length(marks)) {
    if (is.null(names(value))) value else of_kind("series", I(unname(value)), index = I(names(value)))
  } else if (is.matrix(value) && all(marks %in% c("dim", "dimnames")) && is.null(names(dimnames(value)))) {
    rows <- lapply(seq_len(nrow(value)), function(row) I(unname(value[row, ])))
    labels <- lapply(list(index = rownames(value), columns = colnames(value)), function(names) {
      if (length(names)) I(names)
    })
    if (is.null(dimnames(value))) rows else do.call(of_kind, c(list("array", rows), labels))
  }
  if (is.integer(value) && !top && !is.null(json)) of_kind("integer", json) else json
}

spelled_list <- function(value) {
  if (!is.null(names(value)) && (!all(nzchar(names(value))) || anyDuplicated(names(value)))) {
    return(NULL)
  }
  items <- lapply(value, function(item) (if (is.object(item)) from_earlier(item)) %||% spelled(item))
  if (any(vapply(items, is.null, NA))) {
    return(NULL)
  }
  json <- lapply(items, `[[`, "json")
  argument(
    if (is.null(names(value))) of_kind("tuple", json) else json_object(json),
    needs = unlist(lapply(items, `[[`, "needs"))
  )
}

spelled_table <- function(value) {
  columns <- if (nrow(value) > 1) spelled_list(as.list(value))
  labels <- if (.row_names_info(value) > 0) I(rownames(value))
  if (!is.null(columns)) argument(of_kind("table", columns$json, index = labels))
}

# The variables of a formula that are not columns must travel with it.
spelled_formula <- function(value, top) {
  text <- source_text(`attributes<-`(value, NULL))
  tryCatch(as_formula(text), error = function(error) unrecordable("Its formula calls a function that steps cannot."))
  scope <- environment(value) %||% globalenv()
  outside <- mget(setdiff(all.vars(value), c(RECORD$columns, ".")), scope, ifnotfound = list(NULL), inherits = TRUE)
  outside <- Map(
    as_argument,
    Filter(function(variable) !is.null(variable) && !is.function(variable), outside),
    list(all.vars(value))
  )
  if (!length(outside)) {
    return(argument(if (top) text else of_kind("formula", text)))
  }
  argument(
    of_kind("formula", text, variables = lapply(outside, `[[`, "json")),
    needs = unlist(lapply(outside, `[[`, "needs"))
  )
}

spelled_function <- function(value) {
  value <- attr(value, "toolrosella_original") %||% value
  for (package in open_packages()) {
    names <- if (package == LIBRARY$name) {
      LIBRARY$exports
    } else {
      OTHER_FUNCTIONS[[package]] %||% getNamespaceExports(package)
    }
    name <- Find(function(name) identical(getExportedValue(package, name), value), names)
    if (!is.null(name)) return(argument(of_kind("symbol", paste0(package, "::", name))))
  }
  text <- paste(deparse(value, control = "digits17"), collapse = "\n")
  if (is.function(tryCatch(as_function(text), error = identity))) argument(of_kind("function", text))
}

# The calls that `needs` leads back to, in order.
ancestry <- function(needs) sort(unique(c(needs, unlist(lapply(RECORD$calls[needs], `[[`, "ancestors")))))

remember <- function(call) {
  call$id <- length(RECORD$calls) + 1L
  call$name <- paste0("r", call$id)
  call$ancestors <- ancestry(as.integer(call$needs))
  lineage <- c(RECORD$calls[call$ancestors], list(call))
  call$reusable <- !nzchar(call$reason) &&
    length(lineage) < MAX_STEPS &&
    sum(vapply(lineage, `[[`, 0, "seconds")) < MAX_STEP_SECONDS
  RECORD$calls[[call$id]] <- call
  call
}

steps_of <- function(call) {
  steps <- lapply(c(RECORD$calls[call$ancestors], list(call)), function(each) {
    step <- c(list(tool = each$target, args = json_object(each$args)), if (each$id != call$id) list(as = each$name))
    c(if (!is.null(each$seed)) list(list(tool = "base::set.seed", args = list(seed = each$seed))), list(step))
  })
  do.call(c, steps)
}
