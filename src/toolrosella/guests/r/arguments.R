# JSON arguments made into R values. `takes` are the forms that the parameter is known to take, likeliest first.

HANDLES <- new.env()
SPECIAL_NUMBERS <- c("NaN" = NaN, "Infinity" = Inf, "-Infinity" = -Inf)
TABLE_FILE <- "\\.(csv|tsv|txt|dat|xlsx?|ods|parquet|feather|arrow|npy|jsonl?)(\\.(gz|bz2|xz|zip))?$"
ISO_TIME <- "^\\d{4}-\\d\\d-\\d\\d([T ]\\d\\d:\\d\\d.*)?$"

is_handle <- function(value) is_text(value) && startsWith(value, "obj_") && grepl("^obj_[0-9a-f]{32}$", value)

from_argument <- function(value, takes = character()) {
  if (is.character(value)) {
    return(from_text(value, takes))
  }
  if (!is.list(value)) {
    return(if (is.null(value)) NULL else as_taken(value, takes))
  }
  if (!is_object(value)) {
    return(from_array(value, takes))
  }
  if (!is.null(value[["$kind"]])) {
    return(from_kind(value, takes))
  }
  switch(
    first_of(takes, c("dict", "series", "table")),
    series = if (all_scalars(value)) as_vector(value) else lapply(value, from_argument),
    table = as_table(value),
    lapply(value, from_argument)
  )
}

first_of <- function(takes, forms) c(intersect(takes, forms), "")[1]

from_text <- function(text, takes) {
  if (is_handle(text)) {
    if (!exists(text, HANDLES, inherits = FALSE)) {
      fail("UnknownHandle", text, " names no object in this worker.")
    }
    return(HANDLES[[text]])
  }
  if ("formula" %in% takes && grepl("~", text, fixed = TRUE)) {
    return(as_formula(text))
  }
  if ("expression" %in% takes && !"str" %in% takes) {
    return(unevaluated(text))
  }
  if ("path" %in% takes) {
    return(text)
  }
  shape <- first_of(takes, c("table", "array", "series"))
  if (nzchar(shape) && is_table_name(text, "str" %in% takes)) {
    return(from_kind(list("$kind" = shape, value = text), takes))
  }
  if ("function" %in% takes && (!"str" %in% takes || grepl("^(function|lambda|\\\\)\\b|::", text))) {
    return(as_function(text))
  }
  if (text %in% names(SPECIAL_NUMBERS) && !"str" %in% takes) {
    return(SPECIAL_NUMBERS[[text]])
  }
  as_taken(text, takes)
}

# Content decides a file's format, so the suffix counts only where the text could be meant as a word.
is_table_name <- function(text, takes_text) {
  has_suffix <- grepl(TABLE_FILE, text, ignore.case = TRUE)
  is_file <- nchar(text, "bytes") < 1000 && utils::file_test("-f", text)
  if (takes_text) has_suffix && is_file else has_suffix || is_file
}

from_array <- function(items, takes) {
  if (!length(items)) {
    return(
      if ("tuple" %in% takes) {
        list()
      } else if ("list:str" %in% takes) {
        character()
      } else {
        numeric()
      }
    )
  }
  wanted <- first_of(takes, c("tuple", "array", "table", "list:str"))
  if (wanted == "tuple") {
    return(lapply(items, from_argument))
  }
  if (all_scalars(items)) {
    return(as_taken(as_vector(items), takes))
  }
  if (is_rectangle(items)) {
    return(if (wanted == "table") as.data.frame(as_array(items)) else as_taken(as_array(items), takes))
  }
  if (all(vapply(items, is_record, NA))) {
    return(as_table(items))
  }
  values <- lapply(items, from_argument)
  # Handles may stand for the numbers or texts of a vector.
  bare <- vapply(values, function(value) is.atomic(value) && length(value) == 1 && is.null(attributes(value)), NA)
  if (all(bare) && length(unique(vapply(values, mode, ""))) == 1) as_taken(unlist(values), takes) else values
}

as_taken <- function(values, takes) {
  if (is.character(values) && is.null(dim(values))) {
    if ("datetime" %in% takes && !"str" %in% takes && all(grepl(ISO_TIME, values[!is.na(values)]))) {
      return(as_time(values))
    }
    if (first_of(takes, c("factor", "list:str")) == "factor") return(factor(values))
  }
  if (is.double(values) && identical(unique(storage_forms(takes)), "integer") && all(values %% 1 %in% c(0, NA))) {
    if (all(abs(values) < .Machine$integer.max, na.rm = TRUE)) {
      storage.mode(values) <- "integer"
      HOST$made_integers <- TRUE
    }
  }
  values
}

# JSON has one kind of number, and compiled code may need R's integers.
storage_forms <- function(takes) sub(".*:", "", takes[endsWith(takes, ":integer") | endsWith(takes, ":double")])

# Whether the items fit in one vector with none changing its type.
all_scalars <- function(items) {
  types <- vapply(items, typeof, "")
  texts <- unlist(items[types == "character"])
  if ("list" %in% types || any(grepl("^obj_[0-9a-f]{32}$", texts))) {
    return(FALSE)
  }
  if (length(texts) && all(texts %in% names(SPECIAL_NUMBERS))) {
    types[types == "character"] <- "double"
  }
  length(setdiff(types, "NULL")) <= 1
}

as_vector <- function(items) {
  items[lengths(items) == 0] <- list(NA)
  special <- vapply(items, is.character, NA)
  if (any(special) && all(unlist(items[special]) %in% names(SPECIAL_NUMBERS))) {
    items[special] <- as.list(SPECIAL_NUMBERS[unlist(items[special])])
  }
  unlist(items)
}

is_rectangle <- function(items) {
  if (!all(vapply(items, function(row) is.list(row) && !is_object(row), NA))) {
    return(FALSE)
  }
  cells <- unlist(items, recursive = FALSE)
  length(cells) > 0 && length(unique(lengths(items))) == 1 && (all_scalars(cells) || is_rectangle(cells))
}

is_record <- function(item) is_object(item) && is.null(item[["$kind"]]) && !any(vapply(item, is.list, NA))

# The outer list holds the rows, as in other languages.
as_array <- function(items) {
  extents <- length(items)
  while (is.list(items[[1]])) {
    extents <- c(extents, length(items[[1]]))
    items <- unlist(items, recursive = FALSE)
  }
  aperm(array(as_vector(items), rev(extents)))
}

as_table <- function(value) {
  if (is_object(value)) {
    columns <- lapply(value, from_argument)
  } else if (is_rectangle(value)) {
    return(as.data.frame(as_array(value)))
  } else {
    if (!all(vapply(value, is_record, NA))) {
      fail("InvalidArguments", "A table is a list of records, or a file.")
    }
    keys <- unique(unlist(lapply(value, names)))
    columns <- lapply(structure(keys, names = keys), function(key) as_vector(lapply(value, `[[`, key)))
  }
  if (length(setdiff(lengths(columns), 1)) > 1) {
    fail("InvalidArguments", "The table's columns differ in length.")
  }
  data.frame(columns, check.names = FALSE, stringsAsFactors = FALSE)
}

as_time <- function(texts) {
  if (!all(grepl(ISO_TIME, texts[!is.na(texts)]))) {
    fail("InvalidArguments", "A time looks like 2024-05-31T12:00:00.")
  }
  if (all(nchar(texts) == 10, na.rm = TRUE)) {
    return(as.Date(texts))
  }
  texts <- sub("([-+]\\d\\d):(\\d\\d)$", "\\1\\2", sub("Z$", "+0000", sub(" ", "T", texts)))
  formats <- c(outer(c("%Y-%m-%dT%H:%M:%OS", "%Y-%m-%dT%H:%M"), c("%z", ""), paste0), "%Y-%m-%d")
  times <- .POSIXct(rep(NA_real_, length(texts)), "UTC")
  for (format in formats) {
    times[is.na(times)] <- as.POSIXct(texts[is.na(times)], tz = "UTC", format = format)
  }
  in_own_zone(times, texts)
}

# A zone whose clocks show each time as it is written, so that it keeps its day and hour.
in_own_zone <- function(times, texts) {
  written <- !is.na(times) & grepl("T.*[-+]\\d{4}$", texts)
  offsets <- substring(texts[written], nchar(texts[written]) - 4)
  fixed <- grep("^Etc/GMT", OlsonNames(), value = TRUE)
  for (zone in c("UTC", fixed, "Europe/Berlin", "America/New_York", OlsonNames())) {
    if (all(format(times[written], "%z", tz = zone) == offsets)) {
      return(.POSIXct(unclass(times), zone))
    }
  }
  fail("InvalidArguments", "These times have offsets that no one time zone has. Write them all in one zone.")
}

unevaluated <- function(text) structure(list(as_expression(text)), class = "toolrosella_unevaluated")

# One of NumPy's, as a Python toolkit hands it over. A time's bare number would lose its unit.
from_scalar <- function(value, dtype, takes) {
  if (any(grepl("^(datetime|timedelta)", dtype))) {
    fail("NotTransferable", "R cannot take a NumPy ", dtype, ". Pass it as text, or as a number in a known unit.")
  }
  from_argument(value, takes)
}

from_kind <- function(form, takes) {
  kind <- form[["$kind"]]
  value <- form[["value"]]
  plain <- function() from_argument(value, "list:str"[kind == "factor"])
  switch(
    if (is_text(kind)) kind else "",
    table = ,
    array = ,
    series = from_shape(kind, value, form[setdiff(names(form), c("$kind", "value"))], takes),
    factor = as_factor(plain(), form),
    integer = as_taken(plain(), "array:integer"),
    tuple = ,
    list = lapply(value, from_argument),
    set = unique(plain()),
    dict = if (is_object(value)) lapply(value, from_argument) else from_pairs(value),
    complex = if (is.list(value)) {
      complex(real = value[[1]], imaginary = value[[2]])
    } else {
      as.complex(sub("j", "i", value))
    },
    datetime = as_time(as_vector(as.list(value))),
    scalar = from_scalar(value, form[["dtype"]], takes),
    missing = NA,
    str = ,
    path = value,
    int = ,
    float = plain(),
    text = read_text(existing(value), form[["encoding"]]),
    rds = readRDS(existing(value)),
    formula = as_formula(value, variables_of(form[["variables"]])),
    expression = unevaluated(value),
    "function" = as_function(value),
    symbol = named_as(value, find_symbol(value)),
    part = part_of(from_argument(value), form[["path"]]),
    fail(
      "InvalidArguments",
      "R has no $kind ",
      to_json(kind),
      ". It has array, series, table, factor, integer, tuple, ",
      "set, dict, complex, datetime, missing, text, rds, formula, expression, function and symbol."
    )
  )
}

# An object of arguments, or one table or list that holds them all.
variables_of <- function(given) {
  is_one <- is_text(given) || "$kind" %in% names(given)
  found <- if (is_one) as.list(from_argument(given, "table")) else lapply(given, from_argument)
  if (length(found) && is.null(names(found))) {
    fail("InvalidArguments", "A formula's `variables` are an object with a value for each name, or a table.")
  }
  found
}

existing <- function(path) {
  if (!is_text(path) || !file.exists(path)) {
    fail("FileNotFoundError", "There is no file ", to_json(path), ".")
  }
  path
}

read_text <- function(path, encoding) {
  text <- iconv(list(readBin(path, "raw", file.size(path))), encoding %||% "UTF-8", "UTF-8")
  if (is.na(text) || !validUTF8(text)) {
    fail("InvalidArguments", path, " is not ", encoding %||% "UTF-8", ' text. Save it as UTF-8, or give its "encoding".')
  }
  sub("\n$", "", gsub("\r\n?", "\n", sub("^\ufeff", "", text)))
}

from_pairs <- function(pairs) {
  structure(
    lapply(pairs, function(pair) from_argument(pair[[2]])),
    names = vapply(pairs, function(pair) format(pair[[1]]), "")
  )
}

as_factor <- function(values, form) {
  levels <- if (is.null(form[["levels"]])) sort(unique(values)) else unlist(form[["levels"]])
  if (length(strays <- setdiff(values, c(levels, NA)))) {
    fail("InvalidArguments", strays[1], " is not one of the levels.")
  }
  factor(values, levels, ordered = isTRUE(form[["ordered"]]))
}

# `index` is the column that names the rows or, as a list, the names themselves; `columns` names a matrix's columns.
from_shape <- function(kind, value, options, takes) {
  if (is.list(options[["exact"]]) && identical(options[["exact"]][["$kind"]], "rds")) {
    return(from_argument(options[["exact"]]))
  }
  # Other languages have no matrix with names, so theirs come as tables.
  if (!is.null(options[["exact"]]) && first_of(takes, "table") == "" && "array" %in% takes) {
    kind <- "array"
  }
  is_file <- is_text(value) && !is_handle(value)
  labels <- if (is.list(options[["index"]]) && !is_text(value)) unlist(options[["index"]])
  data <- if (is_file) {
    with_levels(read_table(value, options, kind, takes), options[["levels"]])
  } else if (is.list(value) && is.null(value[["$kind"]]) && kind == "table") {
    as_table(value)
  } else {
    from_argument(value, c(kind, "list:str"))
  }
  if (is.data.frame(data) && !is_file) {
    data <- narrowed(data, options, is.null(labels))
  }
  if (kind == "table") {
    data <- as.data.frame(data)
  } else if (is.data.frame(data)) {
    data[] <- lapply(data, function(column) if (is.integer(column)) as.numeric(column) else column)
    row_names <- if (.row_names_info(data) > 0) rownames(data)
    data <- if (ncol(data) == 1) structure(data[[1]], names = row_names) else as.matrix(data)
  }
  if (!is.null(labels)) {
    if (is.null(dim(data))) names(data) <- labels else rownames(data) <- labels
  }
  if (!is.null(options[["columns"]])) {
    colnames(data) <- unlist(options[["columns"]])
  }
  if (kind == "table") data else as_taken(data, sprintf("array:%s", storage_forms(takes)))
}

narrowed <- function(table, options, indexed) {
  column <- function(name) {
    if (is.numeric(name)) {
      name <- if (ncol(table) == 1) names(table) else names(table)[name + 1]
    }
    if (!name %in% names(table)) {
      fail("InvalidArguments", "There is no column ", name, ". There are ", toString(names(table)), ".")
    }
    name
  }
  if (indexed && !is.null(options[["index"]]) && !isFALSE(options[["index"]])) {
    table <- with_row_names(table, vapply(as.list(options[["index"]]), column, ""), "table")
  }
  if (is.null(options[["column"]])) table else table[vapply(as.list(options[["column"]]), column, "")]
}
