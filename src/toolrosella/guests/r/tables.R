# Table files, which the host reads and writes for us as folders of columns.

HOST <- new.env()
UNNAMED <- "Unnamed: "

exchange_with_host <- function(need) {
  write_json(need, HOST$replies)
  from_json(readLines(HOST$requests, n = 1))
}

ask_host <- function(need) {
  answer <- (HOST$relay %||% exchange_with_host)(need)
  if (!is.null(answer[["error"]])) {
    fail(answer[["error"]][["type"]], answer[["error"]][["message"]])
  }
  answer
}

read_table <- function(path, options, shape, takes) {
  # R's vectors keep a time zone and names, as a series does.
  options[["as"]] <- if (shape == "array" && length(options[["column"]]) == 1) "series" else shape
  options[["takes"]] <- if (is.null(options[["exact"]])) as.list(grep(":like:", takes, value = TRUE))
  options[c("exact", "levels")] <- NULL
  folder <- ask_host(list(need = "read_table", path = path, options = json_object(options)))[["folder"]]
  layout <- read_json(file.path(folder, "table.json"))
  columns <- lapply(layout[["columns"]], read_column, folder, layout[["rows"]])
  if (!is.null(layout[["shape"]])) {
    extents <- unlist(layout[["shape"]])
    return(if (length(extents) > 1) aperm(array(columns[[1]], rev(extents))) else columns[[1]])
  }
  names(columns) <- vapply(layout[["columns"]], `[[`, "", "name")
  table <- data.frame(columns, check.names = FALSE, stringsAsFactors = FALSE)
  with_row_names(table, unlist(layout[["index"]]), shape)
}

with_row_names <- function(table, keys, shape) {
  if (!length(keys)) {
    return(table)
  }
  labels <- do.call(paste, unname(table[keys]))
  # A data frame's row names must be distinct, so labels that repeat stay a column if they have a name.
  if (anyDuplicated(labels) && shape == "table" && !all(startsWith(keys, UNNAMED))) {
    return(table)
  }
  `rownames<-`(table[setdiff(names(table), keys)], make.unique(labels))
}

with_levels <- function(table, factors) {
  for (name in names(factors)) {
    table[[name]] <- as_factor(as.character(table[[name]]), factors[[name]])
  }
  table
}

# How an example's table is labelled and typed, so that users' tables can be read alike.
table_form <- function(table) {
  kinds <- vapply(table, column_kind, "", USE.NAMES = FALSE)
  columns <- unname(Map(list, names(table), kinds))[seq_len(min(length(kinds), 30))]
  index <- if (is.character(attr(table, "row.names"))) list(list("", "text")) else list()
  paste0("table:like:", to_json(list(columns = columns, index = index, kinds = as.list(sort(unique(kinds))))))
}

column_kind <- function(values) {
  if (inherits(values, c("Date", "POSIXt"))) {
    return("time")
  }
  if (inherits(values, "difftime")) {
    return("duration")
  }
  switch(if (is.factor(values)) "character" else typeof(values),
    double = "float", integer = "int", logical = "bool", character = "text", "other"
  )
}

# A data frame, or a matrix with names, as a file that every guest reads, and as it is for R.
portable_table <- function(value, folder) {
  table <- as.data.frame(if (is.matrix(value)) unclass(value) else value)
  labels <- if (is.matrix(value) || .row_names_info(table) > 0) rownames(value)
  factors <- lapply(Filter(is.factor, table), function(column) {
    list(levels = as.list(levels(column)), ordered = is.ordered(column))
  })
  key <- paste0(UNNAMED, 0)
  saveRDS(value, exact <- file.path(folder, "object.rds"))
  write_table(c(if (length(labels)) `names<-`(list(labels), key), table), path <- file.path(folder, "table.parquet"))
  c(
    list("$kind" = "table", value = path, index = if (length(labels)) key else FALSE),
    list(dates = FALSE, exact = list("$kind" = "rds", value = exact)),
    if (length(factors)) list(levels = factors)
  )
}

read_column <- function(column, folder, rows) {
  path <- file.path(folder, column[["file"]])
  values <- switch(
    column[["type"]],
    float64 = readBin(path, "double", rows, endian = "little"),
    int64 = read_int64(path, rows),
    datetime = read_int64(path, rows) / 1e6,
    duration = .difftime(read_int64(path, rows) / 1e6, "secs"),
    bool = readBin(path, "raw", rows) != 0,
    text = `Encoding<-`(readBin(readBin(path, "raw", file.size(path)), "character", rows), "UTF-8")
  )
  if (!is.null(column[["missing"]])) {
    values[readBin(file.path(folder, column[["missing"]]), "raw", rows) != 0] <- NA
  }
  if (column[["type"]] == "int64" && any(abs(values) > 2^53, na.rm = TRUE)) {
    name <- to_json(column[["name"]])
    fail("TableError", "R would round the whole numbers in ", name, '. Give "types": {', name, ': "text"} to keep them.')
  }
  if (column[["type"]] != "datetime") {
    return(if (column[["type"]] == "int64") as_taken(values, "array:integer") else values)
  }
  zone <- column[["timezone"]]
  if (is.null(zone) && all(values %% 86400 == 0, na.rm = TRUE)) {
    return(.Date(values / 86400))
  }
  if (!is.null(zone) && !zone %in% c("UTC", OlsonNames())) {
    fail("TableError", "This R does not know the time zone ", zone, '. Name another in "timezone".')
  }
  .POSIXct(values, zone %||% "UTC")
}

# R has no 64-bit integers, so each is handled as four 16-bit parts.
read_int64 <- function(path, rows) {
  parts <- matrix(readBin(path, "integer", 4 * rows, size = 2, signed = FALSE, endian = "little"), 4)
  ((parts[4, ] - 65536 * (parts[4, ] >= 32768)) * 65536 + parts[3, ]) * 2^32 + (parts[2, ] * 65536 + parts[1, ])
}

write_int64 <- function(values, path) {
  values[is.na(values)] <- 0
  parts <- outer(65536^(0:3), as.numeric(values), function(unit, value) (value %/% unit) %% 65536)
  writeBin(as.integer(parts), path, size = 2, endian = "little")
}

write_table <- function(table, path) {
  folder <- tempfile(".columns", getwd())
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  table <- do.call(data.frame, c(as.list(table), check.names = FALSE)) # a matrix column becomes several
  columns <- Map(write_column, table, names(table), file.path(folder, seq_along(table)))
  write_json(list(rows = nrow(table), columns = unname(columns)), file.path(folder, "table.json"))
  ask_host(list(need = "write_table", folder = folder, path = path))
}

write_column <- function(values, name, path) {
  if (inherits(values, c("Date", "POSIXt"))) {
    type <- "datetime"
    write_int64(round(as.numeric(as.POSIXct(values, tz = "UTC")) * 1e6), path)
  } else if (inherits(values, "difftime")) {
    type <- "duration"
    write_int64(round(as.numeric(values, units = "secs") * 1e6), path)
  } else {
    type <- if (is.factor(values)) {
      "text"
    } else {
      switch(typeof(values), double = "float64", integer = "int64", logical = "bool", "text")
    }
    switch(
      type,
      float64 = writeBin(as.numeric(values), path, endian = "little"),
      int64 = write_int64(values, path),
      bool = writeBin(as.raw(values %in% TRUE), path),
      text = writeBin(as_utf8(as.character(values)), path, useBytes = TRUE)
    )
  }
  missing <- if (anyNA(values)) paste0(path, ".missing")
  if (!is.null(missing)) {
    writeBin(as.raw(is.na(values)), missing)
  }
  list(
    name = name,
    type = type,
    file = basename(path),
    missing = if (!is.null(missing)) basename(missing),
    timezone = if (inherits(values, "POSIXt")) c(setdiff(attr(values, "tzone")[1], ""), "UTC")[1]
  )
}

# Any rectangular value as a data frame, with the names of its rows as the first column.
as_flat_table <- function(value) {
  if (inherits(value, "dist")) {
    value <- as.matrix(value)
  }
  if (is.atomic(value) && is.null(dim(value))) {
    return(data.frame(c(if (!is.null(names(value))) list(name = names(value)), list(value = unname(value)))))
  }
  table <- tryCatch(as.data.frame(value), error = function(error) {
    fail(
      "TypeError",
      "An object of class ",
      class(value)[1],
      " is not a table. Take a part of it with `path`, or use .rds."
    )
  })
  if (is.character(attr(table, "row.names"))) cbind(data.frame(row = rownames(table)), table) else table
}
