# Results as clients see them.

MAX_RESULT_CHARACTERS <- 11000
ITEM_LIMITS <- c(2000, 200, 30, 8, 2) # tried in turn, until the result fits
BRIEF_CHARACTERS <- 2000 # for an object other than a table, unless it is inspected
MAX_SHOWN_LEVELS <- 6

# The reply's `result`, and whether it is the object exactly, so that no handle is needed.
present <- function(value, handle, is_brief) {
  for (limit in ITEM_LIMITS) {
    view <- list2env(list(limit = limit, exact = TRUE, plain = TRUE, truncated = FALSE, room = 2 * limit + 500))
    shown <- show_value(value, view, 0)
    size <- nchar(to_json(shown))
    fits <- size <= MAX_RESULT_CHARACTERS
    is_wordy <- is_brief && size > BRIEF_CHARACTERS && (view$truncated || !(view$plain || is.data.frame(value)))
    if (fits && !is_wordy) break
  }
  if (view$plain && !view$truncated && fits) {
    return(list(result = shown, exact = view$exact, note = labels_note(value)))
  }
  result <- list(handle = handle, type = class(value)[1], value = if (fits) shown else "Too large. Use inspect.")
  if (view$truncated || !fits) {
    result <- c(result, list(truncated = TRUE, shape = I(dim(value) %||% length(value))))
  }
  list(result = result, exact = FALSE)
}

show_value <- function(value, view, level) {
  view$room <- view$room - 1
  if (is.null(value)) {
    return(NULL)
  }
  if (level > MAX_SHOWN_LEVELS || view$room < 0) {
    view$truncated <- TRUE
    return(paste0("<", class(value)[1], ">"))
  }
  if (inherits(value, c("factor", "Date", "POSIXt")) && is.null(dim(value))) {
    view$exact <- FALSE
    return(show_vector(structure(as_labels(value), names = names(value)), view))
  }
  if (is.object(value) || !(is.atomic(value) || is.list(value))) {
    view$plain <- FALSE
  }
  if (length(setdiff(names(attributes(value)), "names"))) {
    view$exact <- FALSE
  }
  if (is.language(value)) {
    return(substr(source_text(value), 1, 500))
  }
  if (is.function(value)) {
    return(paste0("function(", toString(names(parameters_of(value))), ")"))
  }
  if (is.data.frame(value)) {
    return(show_table(value, view, level))
  }
  if (is_deferred_plot(value)) {
    return("A plot, which is among the files.")
  }
  if (is.raw(value) && is.object(value)) {
    view$truncated <- TRUE # its bytes mean something only to its own methods
    return(I(utils::head(utils::capture.output(print(value)), view$limit)))
  }
  if (is.environment(value)) {
    return(show_list(Filter(Negate(is.function), fields_of(value)), view, level))
  }
  if (typeof(value) == "S4") {
    return(show_list(slots_of(value), view, level))
  }
  if (is.list(value)) {
    return(show_list(as.list(unclass(value)), view, level))
  }
  if (!is.atomic(value)) {
    return(paste0("<", typeof(value), ">"))
  }
  if (is.object(value) || level > 0) show_labelled(value, view, level) else show_array(value, view)
}

as_labels <- function(value) {
  if (!inherits(value, "POSIXt")) {
    return(as.character(value))
  }
  value <- as.POSIXct(value)
  format(
    value,
    if (all(unclass(value) %% 1 == 0, na.rm = TRUE)) "%Y-%m-%dT%H:%M:%SZ" else "%Y-%m-%dT%H:%M:%OS6Z",
    tz = "UTC"
  )
}

slots_of <- function(value) {
  slots <- attributes(value)
  lapply(slots[grepl("^[^.]", names(slots)) & names(slots) != "class"], function(slot) if (!is.symbol(slot)) slot)
}

first_items <- function(items, view, limit = view$limit) {
  if (length(items) <= limit) {
    return(items)
  }
  view$truncated <- TRUE
  items[seq_len(limit)]
}

has_keys <- function(items) {
  keys <- names(items)
  !is.null(keys) && !anyNA(keys) && all(nzchar(keys)) && !anyDuplicated(keys)
}

show_list <- function(items, view, level) {
  view$exact <- FALSE # as an argument, the same JSON could be a vector, a matrix or a table
  if (!is.null(names(items)) && !has_keys(items)) {
    names(items) <- make.unique(ifelse(names(items) %in% c("", NA), seq_along(items), names(items)))
  }
  # All the fields of a record matter more than all the items of one field.
  lapply(first_items(items, view, max(view$limit, if (has_keys(items) && level < 2) 50)), show_value, view, level + 1)
}

show_vector <- function(values, view, as_array = FALSE) {
  single <- length(values) == 1 && !as_array
  values <- first_items(values, view)
  view$room <- view$room - length(values) / 10
  if (!is.double(values) && !is.logical(values) && !is.character(values) || anyNA(values) || !length(values)) {
    view$exact <- FALSE
  }
  if (is.complex(values) || is.raw(values)) {
    values <- structure(as.character(values), names = names(values))
  }
  if (is.character(values) && any(long <- nchar(values, "bytes") > 50 * view$limit & !is.na(values))) {
    view$truncated <- TRUE
    values[long] <- substr(as_utf8(values[long]), 1, 50 * view$limit)
  }
  if (!is.null(names(values))) {
    view$exact <- FALSE
  }
  if (has_keys(values)) {
    as.list(values)
  } else if (single) {
    unname(values)
  } else {
    I(unname(values))
  }
}

show_array <- function(value, view) {
  extents <- dim(value)
  if (length(extents) < 2) {
    return(show_vector(structure(as.vector(unclass(value)), names = names(value)), view))
  }
  values <- as.vector(unclass(value))
  limit <- if (length(values) <= view$limit) Inf else max(2, floor(view$limit^(1 / length(extents))))
  strides <- cumprod(c(1, extents))
  rows <- function(axis, offset) {
    places <- offset + (first_items(seq_len(extents[axis]), view, limit) - 1) * strides[axis]
    if (axis == length(extents)) show_vector(values[places], view, TRUE) else lapply(places, rows, axis = axis + 1)
  }
  rows(1, 1)
}

# An array's labels, and the attributes that give a classed vector its meaning, beside its numbers.
show_labelled <- function(value, view, level) {
  marks <- attributes(value)
  marks <- marks[setdiff(if (is.object(value)) names(marks) else "dimnames", c("class", "names", "dim", "call"))]
  marks <- Filter(Negate(is.null), marks)
  if (length(dim(value)) == 1) {
    marks$dimnames <- NULL
  }
  if (length(marks)) c(list(data = show_array(value, view)), show_list(marks, view, level)) else show_array(value, view)
}

# A plain matrix is shown as nested lists, which have no place for its labels.
labels_note <- function(value) {
  labels <- if (length(dim(value)) == 2) Filter(length, list(rows = rownames(value), columns = colnames(value)))
  listed <- vapply(labels, toString, "", width = 400)
  if (length(labels)) sprintf("The %s of the result are %s.", names(labels), listed)
}

show_table <- function(table, view, level) {
  columns <- first_items(as.list(table), view, max(view$limit, 30))
  if (is.character(attr(table, "row.names"))) {
    columns <- c(list("_row" = attr(table, "row.names")), columns)
  }
  rows <- first_items(seq_len(nrow(table)), view, max(2, view$limit %/% max(length(columns), 1)))
  cell <- function(column, row) {
    unname(
      if (length(dim(column)) == 2) {
        column[row, ]
      } else if (is.list(column) && !is.object(column)) {
        column[[row]]
      } else {
        column[row]
      }
    )
  }
  lapply(rows, function(row) {
    json_object(lapply(columns, function(column) show_value(cell(column, row), view, level + 1)))
  })
}
