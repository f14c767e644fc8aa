# The package's Rd pages as plain text.

manual_pages <- function() tryCatch(tools::Rd_db(LIBRARY$name), error = function(error) list())

rd_tag <- function(node) attr(node, "Rd_tag") %||% ""
rd_sections <- function(page, tag) Filter(function(node) rd_tag(node) == tag, unclass(page))

rd_text <- function(node) {
  tag <- rd_tag(node)
  if (tag %in% c("COMMENT", "USERMACRO", "\\figure", "\\Sexpr", "\\out", "\\if")) {
    return("")
  }
  if (!is.list(node)) {
    return(paste(node, collapse = ""))
  }
  parts <- vapply(unclass(node), rd_text, "")
  switch(
    tag,
    "\\dots" = ,
    "\\ldots" = "...",
    "\\R" = "R",
    "\\cr" = "\n\n",
    "\\tab" = " ",
    "\\item" = if (length(parts) == 2) paste0("\n\n", parts[1], ": ", parts[2], "\n\n") else "\n\n- ",
    "\\eqn" = ,
    "\\deqn" = ,
    "\\href" = ,
    "\\ifelse" = ,
    "\\tabular" = parts[length(parts)],
    "\\enc" = parts[1],
    "\\dQuote" = ,
    "\\sQuote" = paste0('"', paste(parts, collapse = ""), '"'),
    paste(parts, collapse = "")
  )
}

prose <- function(nodes) {
  paragraphs <- strsplit(as_utf8(paste(vapply(nodes, rd_text, ""), collapse = "\n\n")), "\n\\s*\n")[[1]]
  paragraphs <- trimws(gsub("\\s+", " ", paragraphs))
  paste(paragraphs[nzchar(paragraphs)], collapse = "\n\n")
}

rd_prose <- function(page, tag) prose(rd_sections(page, tag))
rd_aliases <- function(page) trimws(vapply(rd_sections(page, "\\alias"), rd_text, ""))

rd_links <- function(node) {
  if (rd_tag(node) == "\\link") rd_text(node) else if (is.list(node)) unlist(lapply(unclass(node), rd_links))
}

# What `??` finds the page by, besides the names of the functions that share it.
rd_keywords <- function(page) {
  indexed <- vapply(c(rd_sections(page, "\\concept"), rd_sections(page, "\\keyword")), rd_text, "")
  topics <- setdiff(rd_aliases(page), c(LIBRARY$exports, names(LIBRARY$methods)))
  utils::head(as_utf8(unique(trimws(c(indexed, topics)))), 30)
}

rd_arguments <- function(page) {
  described <- list()
  for (section in rd_sections(page, "\\arguments")) {
    for (item in Filter(function(node) length(node) == 2, rd_sections(section, "\\item"))) {
      names <- trimws(strsplit(rd_text(item[[1]]), ",")[[1]])
      described[names[nzchar(names)]] <- gsub("\n+", " ", prose(item[2]))
    }
  }
  described
}

# The examples' code, with each line where it is in the page if that is known. \dontrun parts are left out.
rd_examples <- function(page) {
  code <- function(node) {
    tag <- rd_tag(node)
    if (tag %in% c("\\dontrun", "COMMENT")) {
      return(gsub("[^\n]", "", paste(unlist(node), collapse = "")))
    }
    if (tag %in% c("\\dots", "\\ldots")) {
      return("...")
    }
    if (is.list(node)) paste(vapply(unclass(node), code, ""), collapse = "") else paste(node, collapse = "")
  }
  section <- rd_sections(page, "\\examples")
  if (!length(section)) {
    return("")
  }
  paste0(strrep("\n", max(c(attr(section[[1]], "srcref"), 1)[1] - 1, 0)), code(section[[1]]))
}
