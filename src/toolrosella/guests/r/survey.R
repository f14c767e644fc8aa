# What the installed package offers, written as the Symbols of toolkit/findings.py.

SHELL_CALLS <- c("system", "system2", "shell", "pipe")
NETWORK_CALLS <- c("download.file", "curl_download", "curl_fetch_memory", "GET", "POST", "req_perform", "getURL")
TEXT_CALLS <- c("paste", "paste0", "sprintf", "c", "file.path")
LINK_WEIGHT <- 0.7 # as evidence of a name's importance, for each page that refers its readers to it

main <- function(job_file) {
  job <- read_json(job_file)
  load_library(job[["config"]][["package"]])
  pages <- manual_pages()
  aliases <- lapply(pages, rd_aliases)
  page_of <- structure(rep(names(pages), lengths(aliases)), names = unlist(aliases))
  notes <- lapply(pages, page_notes)
  # A method with no page of its own is an implementation detail, unless its generic is one that users call.
  methods <- Filter(function(method) !method$generic %in% LIBRARY$exports, LIBRARY$methods)
  links <- unlist(lapply(pages, function(page) unique(rd_links(page))))
  symbols <- lapply(sort(union(LIBRARY$exports, names(methods))), function(name) {
    file <- unname(page_of[name])
    symbol <- if (is.na(file)) symbol_for(name, list(), "") else symbol_for(name, notes[[file]], file.path("man", file))
    c(symbol, shown = LINK_WEIGHT * sum(links == name))
  })
  write_json(list(symbols = symbols), file.path(job[["output"]], "events.jsonl"))
}

page_notes <- function(page) {
  tags <- c(title = "\\title", description = "\\description", details = "\\details", value = "\\value")
  c(
    lapply(tags, rd_prose, page = page),
    list(arguments = rd_arguments(page), keywords = rd_keywords(page), shared = length(rd_aliases(page)) > 1)
  )
}

symbol_for <- function(name, page, file) {
  definition <- library_function(name)
  method <- LIBRARY$methods[[name]]
  target <- paste0(LIBRARY$name, "::", name)
  variants <- c(list(definition), methods_of(name, definition))
  texts <- unlist(page[c("title", "description", "details")])
  list(
    target = target,
    kind = "function",
    worker = "r",
    identity = paste0(LIBRARY$name, "::", first_name(name, definition)),
    parameters = parameters_for(variants, page$arguments),
    summary = summary_for(name, method, page),
    returns = page$value %||% "",
    documentation = paste(
      c(texts[nzchar(texts)], if (isTRUE(nzchar(page$value))) paste("Returns:", page$value)),
      collapse = "\n\n"
    ),
    keywords = I(as.character(page$keywords)),
    file = file,
    binding = json_object(if (!name %in% LIBRARY$exports) list(generic = method$generic)),
    does_work = !is_trivial(name, definition, method),
    effects = list(
      network = any(NETWORK_CALLS %in% all.names(body(definition))),
      shell = I(reaching(definition, SHELL_CALLS)),
      evaluates = I(reaching(definition, c("parse", "str2lang")))
    )
  )
}

# One function under two names is one tool.
first_name <- function(name, definition) {
  LIBRARY$definitions <- LIBRARY$definitions %||% sapply(sort(LIBRARY$exports), library_function, simplify = FALSE)
  c(names(Filter(function(other) identical(other, definition), LIBRARY$definitions)), name)[1]
}

methods_of <- function(name, definition) {
  if (methods::is(definition, "genericFunction")) {
    return(lapply(as.list(methods::findMethods(definition)), function(method) {
      # A method with more parameters than its generic is wrapped in a function called .local.
      first <- if (is.call(body(method)) && length(body(method)) > 1) body(method)[[2]]
      if (is.call(first) && length(first) == 3 && identical(first[[2]], quote(.local))) eval(first[[3]]) else method
    }))
  }
  if (is_generic(definition)) s3_methods_of(name)
}

summary_for <- function(name, method, page) {
  role <- if (!is.null(method)) sprintf("%s() for an object of class %s.", method$generic, method$class)
  if (is.null(page$title)) {
    return(role %||% "")
  }
  paragraphs <- strsplit(page$description, "\n\n", fixed = TRUE)[[1]]
  # A page may cover several functions, with a paragraph for each.
  own <- if (page$shared) {
    paragraphs[vapply(strsplit(paragraphs, "[^[:alnum:]._]+"), function(words) name %in% utils::head(words, 4), NA)]
  }
  opening <- c(own, paragraphs, "")[1]
  paste(
    c(role, if (!startsWith(tolower(opening), tolower(page$title))) sub("[.]?$", ".", page$title), opening),
    collapse = " "
  )
}

is_trivial <- function(name, definition, method) {
  code <- body(definition)
  while (is.call(code) && length(code) == 2 && source_text(code[[1]]) %in% c("`{`", "{", "return")) {
    code <- code[[2]]
  }
  getter <- is.call(code) &&
    is.symbol(code[[1]]) &&
    as.character(code[[1]]) %in% c("$", "@", "[[", "attr", "inherits", "slot")
  repeats_generic <- !is.null(method) && method$generic %in% c(LIBRARY$exports, "print", "format", "toString", "str")
  getter || !is.call(code) || repeats_generic || name == "show" || methods::is(definition, "classGeneratorFunction")
}

# A generic takes the parameters of its methods too.
parameters_for <- function(variants, documented) {
  own <- parameters_of(variants[[1]])
  all <- do.call(c, unname(lapply(variants, parameters_of)))
  all <- all[!duplicated(names(all)) & names(all) != "..."]
  required <- required_names(variants[[1]])
  parameters <- lapply(names(all), function(name) {
    default <- if (has_no_default(all[name])) NULL else all[name]
    parameter_for(name, default, name %in% required, documented[[name]] %||% "", variants)
  })
  if ("formula" %in% vapply(variants[-1], first_parameter, "") && length(parameters)) {
    parameters[[1]]$takes <- I(union(parameters[[1]]$takes, "formula"))
  }
  if (!"..." %in% names(own)) {
    return(parameters)
  }
  more <- documented[["..."]] %||% ""
  c(
    parameters,
    list(
      list(
        name = dots_name(variants[[1]]),
        kind = "var_positional",
        description = trimws(paste("Unnamed values for `...`.", more))
      ),
      list(name = "kwargs", kind = "var_keyword", description = more)
    )
  )
}

# R looks at an argument only when it is used, so only the first one is surely needed.
required_names <- function(definition) {
  first <- utils::head(parameters_of(definition), 1)
  lenient <- any(c("missing", "match.call", "hasArg", "nargs", "UseMethod") %in% all.names(body(definition)))
  if (!lenient) setdiff(names(first)[has_no_default(first)], "...")
}

parameter_for <- function(name, default, required, description, variants) {
  code <- default[[1]]
  choices <- if (is.call(code) && identical(code[[1]], quote(c))) unlist(Filter(is.character, as.list(code)))
  if (length(choices) > 1 && any(vapply(variants, function(variant) "match.arg" %in% all.names(body(variant)), NA))) {
    description <- trimws(paste0(sub("([^.])$", "\\1.", description), " One of: ", toString(choices), "."))
    code <- choices[1]
  }
  takes <- c(
    FORMS_BY_NAME[[name]],
    if (grepl("^(an? |the )?([a-z-]+ ){0,2}formula", description, TRUE)) "formula",
    if (grepl("data[ .]frame", description, TRUE)) "table"
  )
  literal <- is.atomic(code) && length(code) == 1 && !is.na(code) && !is.infinite(code) && !is.complex(code)
  list(
    name = name,
    required = required,
    description = description,
    default = if (is.null(default)) "" else substr(source_text(code), 1, 200),
    takes = I(as.character(unique(takes))),
    schema = json_object(if (literal) list(default = code))
  )
}

# The parameters whose text is put, as it is or pasted into more, in a call of one of `sinks`.
reaching <- function(definition, sinks) {
  if (!any(sinks %in% all.names(body(definition)))) {
    return(character())
  }
  origins <- as.list(structure(names(formals(definition)), names = names(formals(definition))))
  pasted <- function(code) {
    if (is.symbol(code)) {
      return(if (nzchar(code)) origins[[as.character(code)]])
    }
    if (is.call(code) && source_text(code[[1]]) %in% TEXT_CALLS) unlist(lapply(as.list(code)[-1], pasted))
  }
  reached <- character()
  walk <- function(code) {
    head <- if (is.symbol(code[[1]])) as.character(code[[1]]) else ""
    if (head %in% c("<-", "=") && is.symbol(code[[2]])) {
      origins[[as.character(code[[2]])]] <<- c(origins[[as.character(code[[2]])]], pasted(code[[3]]))
    }
    if (head %in% sinks) {
      given <- as.list(code)[-1]
      commands <- (names(given) %||% character(length(given))) %in% c("", "text", "command", "args")
      reached <<- c(reached, unlist(lapply(given[commands], pasted)))
    }
    for (inner in Filter(is.call, as.list(code))) {
      walk(inner)
    }
  }
  if (is.call(body(definition))) {
    walk(body(definition))
  }
  sub("^\\.\\.\\.$", dots_name(definition), unique(reached))
}
