# The witness as receipts of edition 1 hold it. Only their replay loads this, over witness.R, so nothing may change.

EDITION <- 1
MAX_WHOLE <- 200
STRETCHES <- 40
VOLATILE <- paste0(
  "^(\\.?[Cc]all|data\\.name|DNAME|srcref|\\.Environment|\\.internal\\.selfref|",
  "(sys\\.|run\\.?|comp\\.)time|timing|elapsed)$"
)

compared <- function(items, owner) if (is.null(names(items))) items else items[!grepl(VOLATILE, names(items))]

digest_rest <- function(value) digest_numbers(numbers_in(value))

portable_texts <- function(texts) {
  paths <- which(grepl("^(/|examples/)[^\n]*$", texts, useBytes = TRUE))
  replace(texts, paths, basename(texts[paths]))
}

is_sent_whole <- function(texts) length(texts) <= MAX_WHOLE && sum(nchar(texts, "bytes"), na.rm = TRUE) < 5000

digest_long_texts <- function(texts) checksum(charToRaw(paste(as_utf8(texts), collapse = "\n")))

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

digest_marks <- function(entries, numbers) {
  numbers <- numbers[is.finite(numbers)]
  list(marks = length(entries), numbers = length(numbers), size = sum(abs(numbers)))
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

digest_files <- function(paths) structure(lapply(paths, digest_file), names = basename(paths))
