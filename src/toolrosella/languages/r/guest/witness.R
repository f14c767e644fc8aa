# What a call did, described without the code that makes replies. See Witness in toolkit/model.py.

MAX_WHOLE <- 200 # longer vectors are described by sums over their stretches
STRETCHES <- 40
MAX_NODES <- 3000
MAX_LEVELS <- 8
# These hold how a call was spelled, or when it ran.
VOLATILE <- paste0(
  "^(\\.?[Cc]all|data\\.name|DNAME|srcref|\\.Environment|\\.internal\\.selfref|",
  "(sys\\.|run\\.?|comp\\.)time|timing|elapsed)$"
)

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
      return(paste0("<", mode(value), ">"))
    }
    if (level > MAX_LEVELS || nodes > MAX_NODES) {
      return(digest_numbers(numbers_in(value)))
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
      pairlist = members(as.list(unclass(value)), level),
      environment = members(Filter(Negate(is.function), fields_of(value)), level),
      if (is.atomic(value)) digest_vector(value) else paste0("<", typeof(value), ">")
    )
    marks <- attributes(value)
    if (is.list(value)) {
      marks$names <- NULL
    }
    if (length(marks)) list(content = content, attributes = members(marks[order(names(marks))], level)) else content
  }
  members <- function(items, level) {
    labels <- names(items)
    if (!is.null(labels)) {
      items <- items[!grepl(VOLATILE, labels)]
    }
    list(names = digest_vector(names(items) %||% character()), items = lapply(unname(items), describe, level + 1))
  }
  describe(value, 0)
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
  # Where a file lies differs between the example and its replay.
  paths <- which(grepl("^(/|examples/)[^\n]*$", values, useBytes = TRUE))
  values[paths] <- basename(values[paths])
  if (length(values) <= MAX_WHOLE && sum(nchar(values, "bytes"), na.rm = TRUE) < 5000) {
    return(I(values))
  }
  checksum(charToRaw(paste(as_utf8(values), collapse = "\n")))
}

digest_numbers <- function(values) {
  if (length(values) <= MAX_WHOLE) {
    return(I(values))
  }
  odd <- which(!is.finite(values))
  kept <- replace(as.numeric(values), odd, 0)
  place <- seq_along(kept)
  # Signs are summed apart, so that no sum cancels to rounding noise. The weights make order count.
  weighted <- kept * (1 + (place * 0.6180339887) %% 1)
  sums <- rowsum(cbind(pmax(weighted, 0), pmin(weighted, 0)), ceiling(place * STRETCHES / length(kept)))
  list(
    length = length(values),
    sums = I(as.vector(sums)),
    odd = checksum(charToRaw(paste(odd, values[odd], collapse = "")))
  )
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
  lapply(split(marks, kinds), function(entries) {
    numbers <- unlist(lapply(entries, function(entry) numbers_in(as.list(entry[[2]])[-1])))
    numbers <- numbers[is.finite(numbers)]
    list(marks = length(entries), numbers = length(numbers), size = sum(abs(numbers)))
  })
}

digest_file <- function(path) {
  bytes <- readBin(path, "raw", min(file.size(path), 2^26))
  if (identical(bytes[1:4], charToRaw("%PDF"))) {
    return("a PDF file")
  } # each holds the time of its making
  if (any(bytes == 0) || length(bytes) > 2^20) {
    return(checksum(bytes))
  }
  digest_text(rawToChar(bytes))
}

digest_text <- function(text) {
  text <- gsub("(\\w{3} \\w{3} +\\d+ )?\\d\\d:\\d\\d:\\d\\d( \\d{4})?|0x[0-9a-f]{8,}", "", as_utf8(text), perl = TRUE)
  digest_vector(gsub("(/tmp|/var|examples)/\\S*/", "", text))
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
  void <- why_void(value, arguments)
  changed <- seen$changed
  if (length(seen$drawing$marks)) {
    changed$figures <- digest_drawing(seen$drawing$marks)
  }
  spoke <- grepl("[[:alnum:]]", seen$printed, useBytes = TRUE) &&
    !grepl("^\\W*(error|warning|usage)", seen$printed, TRUE, useBytes = TRUE)
  if (nzchar(void) && spoke && !length(changed) && !length(seen$files)) {
    changed$stdout <- digest_text(seen$printed)
  }
  files <- structure(lapply(seen$files, digest_file), names = basename(seen$files))
  simple <- is.null(attributes(value)) && (is.numeric(value) || is.logical(value)) && length(value) %in% 1:100
  list(
    value = if (!is_deferred_plot(value)) digest(value),
    changed = json_object(changed),
    files = json_object(files),
    plain = if (simple && all(is.finite(value))) list(value) else list(),
    void = if (length(changed) || length(files)) "" else void
  )
}
