# JSON. An object is a named list and an array an unnamed one. In writing, a vector is an array too, unless it has
# one element and is not wrapped in I().

`%||%` <- function(value, fallback) if (is.null(value)) fallback else value

json_object <- function(items = list()) if (length(items)) items else structure(list(), names = character())
is_object <- function(value) is.list(value) && !is.null(names(value))
is_text <- function(value) is.character(value) && length(value) == 1 && !is.na(value)

# A whole array of numbers is one token, which keeps long vectors quick.
JSON_TOKEN <- '"(?:[^"\\\\]++|\\\\.)*+"|\\[[-0-9][-+0-9.eE,]*+\\]|[][{}]|[^][{}",:\\s]++'

from_json <- function(text) {
  Encoding(text) <- "bytes"
  found <- gregexpr(JSON_TOKEN, text, perl = TRUE, useBytes = TRUE)[[1]]
  tokens <- substring(text, found, found + attr(found, "match.length") - 1L)
  Encoding(tokens) <- "UTF-8"
  starts <- substr(tokens, 1L, 1L)
  at <- 0L
  items_until <- function(end) {
    items <- list()
    while (starts[at + 1L] != end) {
      items[length(items) + 1L] <- list(value())
    }
    at <<- at + 1L
    items
  }
  value <- function() {
    token <- tokens[at <<- at + 1L]
    switch(
      starts[at],
      '"' = json_text(token),
      "[" = if (token == "[") items_until("]") else json_numbers(token),
      "{" = paired(items_until("}")),
      t = TRUE,
      f = FALSE,
      n = NULL,
      as.numeric(token)
    )
  }
  value()
}

paired <- function(items) {
  if (!length(items)) {
    return(json_object())
  }
  structure(items[c(FALSE, TRUE)], names = unlist(items[c(TRUE, FALSE)]))
}

json_numbers <- function(token) as.list(as.numeric(strsplit(substr(token, 2L, nchar(token) - 1L), ",", TRUE)[[1]]))

json_text <- function(token) {
  text <- substr(token, 2L, nchar(token) - 1L)
  if (!grepl("\\", text, fixed = TRUE)) {
    return(text)
  }
  found <- gregexpr("\\\\(u[0-9a-fA-F]{4}|.)", text, perl = TRUE)
  escapes <- substring(regmatches(text, found)[[1]], 2L)
  letters <- chartr("ntrbf", "\n\t\r\b\f", escapes)
  coded <- nchar(escapes) > 1
  letters[coded] <- intToUtf8(strtoi(substring(escapes[coded], 2L), 16L), multiple = TRUE)
  regmatches(text, found) <- list(letters)
  text
}

to_json <- function(value) {
  if (is.null(value)) {
    return("null")
  }
  if (!is.list(value)) {
    items <- json_scalars(value)
    return(
      if (length(items) == 1 && !inherits(value, "AsIs")) items else paste0("[", paste(items, collapse = ","), "]")
    )
  }
  items <- vapply(value, to_json, "", USE.NAMES = FALSE)
  if (is.null(names(value))) {
    return(paste0("[", paste(items, collapse = ","), "]"))
  }
  if (!length(items)) "{}" else paste0("{", paste0(json_quoted(names(value)), ":", items, collapse = ","), "}")
}

json_scalars <- function(values) {
  values <- as.vector(unclass(values))
  if (is.double(values)) {
    return(json_doubles(values))
  }
  items <- if (is.character(values)) json_quoted(values) else tolower(values)
  items[is.na(values)] <- "null"
  items
}

json_doubles <- function(values) {
  items <- rep("null", length(values))
  finite <- is.finite(values)
  items[finite] <- sprintf("%.15g", values[finite])
  rounded <- which(finite)[as.numeric(items[finite]) != values[finite]]
  items[rounded] <- sprintf("%.17g", values[rounded])
  if (all(finite)) {
    return(items)
  }
  items[is.nan(values)] <- '"NaN"'
  items[values %in% Inf] <- '"Infinity"'
  items[values %in% -Inf] <- '"-Infinity"'
  items
}

json_quoted <- function(texts) {
  texts <- as_utf8(texts)
  if (any(grepl('["\\\\\\x01-\\x1f]', texts, perl = TRUE))) {
    texts <- gsub("\n", "\\n", gsub('(["\\\\])', "\\\\\\1", texts, perl = TRUE), fixed = TRUE)
    if (any(grepl("[\\x01-\\x1f]", texts, perl = TRUE))) {
      for (code in 1:31) {
        texts <- gsub(intToUtf8(code), sprintf("\\u%04x", code), texts, fixed = TRUE)
      }
    }
  }
  sprintf('"%s"', texts)
}

as_utf8 <- function(texts) {
  latin <- Encoding(texts) == "latin1" | !validUTF8(texts)
  texts[latin] <- iconv(texts[latin], "latin1", "UTF-8")
  Encoding(texts) <- "UTF-8"
  texts
}

read_json <- function(path) from_json(readChar(path, file.size(path), useBytes = TRUE))

write_json <- function(value, connection) {
  writeLines(to_json(value), connection, useBytes = TRUE)
  if (inherits(connection, "connection")) flush(connection)
}

# A failure with a type that the caller sees.
fail <- function(type, ...) stop(structure(list(message = paste0(...)), class = c(type, "error", "condition")))
