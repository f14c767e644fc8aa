# Table files, which the host reads and writes for us as folders of columns.

HOST <- new.env()

ask_host <- function(need) {
  write_json(need, HOST$replies)
  answer <- from_json(readLines(HOST$requests, n = 1))
  if (!is.null(answer[["error"]])) {
    fail(answer[["error"]][["type"]], answer[["error"]][["message"]])
  }
  answer
}

read_table <- function(path, options) {
  folder <- ask_host(list(need = "read_table", path = path, options = json_object(options)))[["folder"]]
  layout <- read_json(file.path(folder, "table.json"))
  columns <- lapply(layout[["columns"]], read_column, folder, layout[["rows"]])
  if (!is.null(layout[["shape"]])) {
    extents <- unlist(layout[["shape"]])
    return(if (length(extents) > 1) aperm(array(columns[[1]], rev(extents))) else columns[[1]])
  }
  names(columns) <- vapply(layout[["columns"]], `[[`, "", "name")
  data.frame(columns, check.names = FALSE, stringsAsFactors = FALSE)
}

read_column <- function(column, folder, rows) {
  path <- file.path(folder, column[["file"]])
  values <- switch(
    column[["type"]],
    float64 = readBin(path, "double", rows, endian = "little"),
    int64 = read_int64(path, rows),
    datetime = read_int64(path, rows) / 1e6,
    bool = readBin(path, "raw", rows) != 0,
    text = `Encoding<-`(readBin(readBin(path, "raw", file.size(path)), "character", rows), "UTF-8")
  )
  if (!is.null(column[["missing"]])) {
    values[readBin(file.path(folder, column[["missing"]]), "raw", rows) != 0] <- NA
  }
  if (column[["type"]] == "int64" && any(abs(values) > 2^53, na.rm = TRUE)) {
    warning("R rounds the whole numbers of column ", column[["name"]], ". Read it as text to keep them.", call. = FALSE)
  }
  if (column[["type"]] != "datetime") {
    return(if (column[["type"]] == "int64") as_taken(values, "array:integer") else values)
  }
  zone <- column[["timezone"]]
  if (is.null(zone) && all(values %% 86400 == 0, na.rm = TRUE)) {
    return(.Date(values / 86400))
  }
  .POSIXct(values, if (isTRUE(zone %in% OlsonNames())) zone else "UTC")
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
    timezone = if (inherits(values, "POSIXt")) "UTC"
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
