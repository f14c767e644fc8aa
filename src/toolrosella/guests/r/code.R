# Formulas, functions and expressions that arrive as text. The check catches mistakes; the sandbox is the boundary.

OPERATORS <- c(
  "+",
  "-",
  "*",
  "/",
  "^",
  "%%",
  "%/%",
  "%*%",
  "%in%",
  "<",
  ">",
  "<=",
  ">=",
  "==",
  "!=",
  "&",
  "|",
  "&&",
  "||",
  "!",
  "(",
  "{",
  "[",
  "[[",
  "$",
  ":",
  "~",
  "if",
  "return",
  "Error"
)
CONSTANTS <- c("pi", "T", "F", "letters", "LETTERS", "")
MAX_CODE_CHARACTERS <- 10000

parsed <- function(text) {
  if (!is_text(text) || nchar(text) > MAX_CODE_CHARACTERS) {
    fail("InvalidArguments", "Code must be text of at most ", MAX_CODE_CHARACTERS, " characters.")
  }
  tryCatch(str2lang(text), error = function(error) fail("InvalidArguments", "This is not R: ", conditionMessage(error)))
}

# `known` are the variables in scope, or NULL where any name may be a column of the data.
check_code <- function(code, known = NULL) {
  if (is.symbol(code)) {
    return(check_name(as.character(code), known))
  }
  if (!is.call(code)) {
    return(invisible())
  }
  head <- source_text(code[[1]])
  rest <- as.list(code)[-1]
  if (is.symbol(code[[1]])) {
    head <- as.character(code[[1]])
  }
  if (head == "function") {
    inner <- c(known %||% character(), names(code[[2]]), assigned_names(code[[3]]))
    rest <- c(as.list(code[[2]]), code[[3]])
    for (index in seq_along(rest)) {
      if (!identical(rest[[index]], quote(expr = ))) check_code(rest[[index]], inner)
    }
    return(invisible())
  }
  local_assignment <- head %in% c("<-", "=") && !is.null(known)
  if (!head %in% OPERATORS && !local_assignment && is.null(find_function(head))) {
    fail(
      "InvalidArguments",
      head,
      "() cannot be used here. Use arithmetic, mathematical functions and those of ",
      LIBRARY$name,
      " and stats."
    )
  }
  if (head == "$") {
    rest <- rest[1]
  }
  for (index in seq_along(rest)) {
    if (!identical(rest[[index]], quote(expr = ))) check_code(rest[[index]], known)
  }
}

check_name <- function(name, known) {
  if (!is.null(known) && !name %in% c(known, CONSTANTS) && is.null(find_function(name))) {
    fail("InvalidArguments", "The function uses ", name, ", which is not one of its parameters.")
  }
}

assigned_names <- function(code) {
  if (!is.call(code)) {
    return(character())
  }
  own <- if (is.symbol(code[[1]]) && as.character(code[[1]]) %in% c("<-", "=")) all.vars(code[[2]])[1]
  c(own, unlist(lapply(Filter(is.call, as.list(code)), assigned_names)))
}

as_expression <- function(text) {
  code <- parsed(text)
  check_code(code)
  code
}

as_formula <- function(text, variables = list()) {
  code <- as_expression(text)
  if (!is_call_to(code, "~")) {
    fail("InvalidArguments", 'A formula looks like "y ~ x + z".')
  }
  eval(
    code,
    if (length(variables)) structure(list2env(variables, parent = globalenv()), variables = TRUE) else globalenv()
  )
}

# A name, function(x) x^2, or the same as a Python lambda.
as_function <- function(text) {
  if (is_text(text) && !is.null(named <- find_function(text))) {
    return(named_as(text, named))
  }
  code <- parsed(if (is_text(text)) sub("^\\s*lambda\\b([^:]*):", "function(\\1)", text))
  if (!is_call_to(code, "function")) {
    fail("InvalidArguments", 'A function is a public name such as "stats::median", or text such as "function(x) x^2".')
  }
  check_code(code, character())
  eval(code, globalenv())
}

is_call_to <- function(code, names) is.call(code) && is.symbol(code[[1]]) && as.character(code[[1]]) %in% names
