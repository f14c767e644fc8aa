# What a call did, described without the code that makes replies. See Witness in toolkit/model.py.

EDITION <- 2
MAX_WHOLE <- 2000 # longer vectors are hashed
MAX_NODES <- 3000
MAX_LEVELS <- 8
WHOLE_BYTES <- 500000
END_LINES <- 50
END_BYTES <- 50000
MAX_READ <- 2^26

GAPS <- new.env()
note_gap <- function(what) assign(what, TRUE, GAPS)

digest <- function(value) {
  nodes <- 0
  visited <- list()
  describe <- function(value, level) {
    nodes <<- nodes + 1
    if (is.null(value)) {
      return(NULL)
    }
    if (inherits(value, "formula")) {
      return(source_text(unclass(`attributes<-`(value, NULL))))
    }
    if (is.function(value) || is.language(value) || inherits(value, "proc_time")) {
      note_gap(if (is.numeric(value)) "timings" else "functions and calls")
      return(paste0("<", mode(value), ">"))
    }
    if (level > MAX_LEVELS || nodes > MAX_NODES) {
      return(digest_rest(value))
    }
    if (typeof(value) == "environment") {
      if (nzchar(environmentName(value)) || any(vapply(visited, identical, NA, value))) {
        return("<environment>")
      }
      visited[[length(visited) + 1]] <<- value
    }
    content <- switch(
      typeof(value),
      list = ,
      pairlist = members(compared(as.list(unclass(value)), value), level),
      environment = members(compared(Filter(Negate(is.function), fields_of(value)), value), level),
      if (is.atomic(value)) digest_vector(value) else paste0("<", typeof(value), ">")
    )
    marks <- attributes(value)
    if (is.list(value)) {
      marks$names <- NULL
    }
    if (!length(marks)) {
      return(content)
    }
    list(content = content, attributes = members(compared(marks[order(names(marks))], NULL), level))
  }
  members <- function(items, level) {
    list(names = digest_vector(names(items) %||% character()), items = lapply(unname(items), describe, level + 1))
  }
  describe(value, 0)
}

# A test's result quotes how its caller spelled the data, and a source reference where the code lay.
compared <- function(items, owner) {
  if (inherits(owner, "htest")) {
    items$data.name <- NULL
    note_gap("the name of the data")
  }
  items[!vapply(items, inherits, NA, "srcref")]
}

digest_rest <- function(value) {
  note_gap("the structure of inner parts")
  list(numbers = digest_numbers(numbers_in(value)), texts = digest_vector(texts_in(value)))
}

texts_in <- function(value) {
  if (is.list(value)) {
    return(unlist(lapply(unname(unclass(value)), texts_in)) %||% character())
  }
  if (is.character(value)) as.vector(value) else character()
}

fields_of <- function(environment) {
  environment <- as.environment(environment)
  names <- Filter(function(name) !bindingIsActive(name, environment), ls(environment))
  mget(names, environment)
}

numbers_in <- function(value) {
  if (is.list(value)) {
    return(unlist(lapply(unname(unclass(value)), numbers_in)) %||% numeric())
  }
  if (typeof(value) %in% c("double", "integer", "logical")) as.numeric(unclass(value)) else numeric()
}

digest_vector <- function(values) {
  attributes(values) <- NULL
  if (is.complex(values)) {
    return(list(real = digest_numbers(Re(values)), imaginary = digest_numbers(Im(values))))
  }
  if (is.raw(values)) {
    return(checksum(values))
  }
  if (!is.character(values)) {
    return(digest_numbers(values))
  }
  values <- portable_texts(values)
  if (is_sent_whole(values)) I(values) else digest_long_texts(values)
}

is_sent_whole <- function(texts) length(texts) <= MAX_WHOLE && sum(nchar(texts, "bytes"), na.rm = TRUE) <= WHOLE_BYTES

digest_long_texts <- function(texts) list(hash = checksum(charToRaw(to_json(texts))))

# Where a file lies differs between the example and its replay.
portable_texts <- function(texts) {
  paths <- which(grepl("^(/|examples/)[^\n]{1,1000}$", texts, useBytes = TRUE, perl = TRUE))
  paths <- paths[is_place(texts[paths])]
  replace(texts, paths, basename(texts[paths]))
}

is_place <- function(paths) file.exists(paths) | (dirname(paths) != "/" & dir.exists(dirname(paths)))

digest_numbers <- function(values) {
  if (length(values) <= MAX_WHOLE) {
    return(I(values))
  }
  rounded <- if (is.double(values)) signif(values, 8) + 0 else as.numeric(values) # adding 0 makes -0 into 0
  odd <- which(is.na(rounded))
  bytes <- writeBin(c(replace(rounded, odd, 0), odd, is.nan(rounded[odd])), raw())
  list(length = length(values), hash = checksum(bytes))
}

checksum <- function(bytes) {
  path <- tempfile(tmpdir = tempdir(check = TRUE))
  on.exit(unlink(path))
  writeBin(bytes, path)
  unname(tools::md5sum(path))
}

# Labels are left out, since R takes them from the names of the caller's variables.
digest_drawing <- function(marks) {
  kinds <- vapply(marks, entry_name, "")
  note_gap("the labels of figures")
  lapply(split(marks, kinds), function(entries) {
    digest_marks(entries, unlist(lapply(entries, function(entry) numbers_in(as.list(entry[[2]])[-1]))))
  })
}

digest_marks <- function(entries, numbers) list(size = length(entries), numbers = digest_numbers(as.numeric(numbers)))

digest_files <- function(paths) {
  paths <- paths[order(basename(paths), paths)]
  structure(lapply(paths, digest_file), names = make.unique(basename(paths)))
}

digest_file <- function(path) {
  connection <- gzfile(path, "rb") # which reads plain files too
  on.exit(close(connection))
  chunks <- list(raw())
  while (length(chunks) * 2^20 <= MAX_READ && length(chunk <- readBin(connection, "raw", 2^20))) {
    chunks <- c(chunks, list(chunk))
  }
  if (length(chunks) * 2^20 > MAX_READ) list(hash = unname(tools::md5sum(path))) else digest_bytes(do.call(c, chunks))
}

digest_text <- function(text) digest_bytes(charToRaw(text))

# Of a long content, the middle is only hashed.
digest_bytes <- function(bytes) {
  if (length(bytes) <= WHOLE_BYTES) {
    return(list("$text" = bytes_as_text(bytes)))
  }
  ends <- which(bytes == 10)
  first <- max(0, utils::head(ends[ends <= END_BYTES], END_LINES))
  last <- min(length(bytes), utils::tail(ends[ends > length(bytes) - END_BYTES], END_LINES))
  middle <- (first + 1):last
  list("$text" = bytes_as_text(bytes[-middle]), hash = checksum(bytes[middle]))
}

# A character for each byte, though R's texts cannot hold the first of them.
bytes_as_text <- function(bytes) {
  codes <- as.integer(bytes)
  text <- gsub("(?<=: )0x[0-9a-f]{9,16}(?=>)", "0x", intToUtf8(replace(codes, codes == 0, 256L)), perl = TRUE)
  found <- gregexpr("(?<![\\w/])(/|examples/)[\\w.+@/-]{1,1000}", text, perl = TRUE)
  regmatches(text, found) <- lapply(regmatches(text, found), portable_texts)
  text
}

is_empty <- function(value) {
  if (is.environment(value)) {
    return(!length(Filter(Negate(is.function), fields_of(value))))
  }
  if (isS4(value) && typeof(value) == "S4") {
    return(FALSE)
  }
  if (is.list(value)) {
    return(all(vapply(unclass(value), is_empty, NA)))
  }
  !is.atomic(value) || all(is.na(unclass(value))) || (is.character(value) && !any(nzchar(value)))
}

why_void <- function(value, arguments) {
  if (inherits(value, c("try-error", "error"))) {
    return("It returned an error.")
  }
  if (inherits(value, "formula")) {
    return("")
  }
  if (is.function(value) || is.language(value)) {
    return("It returned code, which cannot be compared.")
  }
  if (is_empty(value)) {
    return("It returned nothing, or an empty value.")
  }
  if (any(vapply(arguments, identical, NA, value))) "It returned one of its arguments." else ""
}

witness_of <- function(seen, arguments) {
  value <- seen$value
  if (!length(seen$changed)) {
    rm(list = ls(GAPS), envir = GAPS)
  }
  void <- why_void(value, arguments)
  changed <- seen$changed
  if (length(seen$drawing$marks)) {
    changed$figures <- digest_drawing(seen$drawing$marks)
  }
  spoke <- grepl("[[:alnum:]]", seen$printed, useBytes = TRUE)
  if (nzchar(void) && spoke && !length(changed) && !length(seen$files)) {
    changed$stdout <- digest_text(seen$printed)
  }
  files <- digest_files(seen$files)
  content <- if (!is_deferred_plot(value)) digest(value)
  simple <- is.null(attributes(value)) && (is.numeric(value) || is.logical(value)) && length(value) %in% 1:100
  list(
    edition = EDITION,
    value = content,
    partial = I(ls(GAPS)),
    printed = substr(as_utf8(seen$printed), 1, 20000),
    changed = json_object(changed),
    files = json_object(files),
    plain = if (simple && all(is.finite(value))) list(value) else list(),
    void = if (length(changed) || length(files)) "" else void
  )
}
