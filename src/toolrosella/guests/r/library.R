# The converted package, and what a path such as pwr::pwr.t.test may reach.

LIBRARY <- list2env(list(named = list()))

# What steps may call besides the package and stats. Nothing here runs text as code or starts a program.
BASE_FUNCTIONS <- c(
  "abs",
  "sign",
  "sqrt",
  "exp",
  "expm1",
  "log",
  "log2",
  "log10",
  "log1p",
  "sin",
  "cos",
  "tan",
  "asin",
  "acos",
  "atan",
  "atan2",
  "sinh",
  "cosh",
  "tanh",
  "floor",
  "ceiling",
  "round",
  "signif",
  "trunc",
  "gamma",
  "lgamma",
  "beta",
  "lbeta",
  "choose",
  "factorial",
  "sum",
  "prod",
  "mean",
  "min",
  "max",
  "pmin",
  "pmax",
  "range",
  "cumsum",
  "cumprod",
  "diff",
  "all",
  "any",
  "which",
  "which.min",
  "which.max",
  "ifelse",
  "is.na",
  "is.finite",
  "length",
  "nrow",
  "ncol",
  "dim",
  "names",
  "rownames",
  "colnames",
  "levels",
  "c",
  "list",
  "cbind",
  "rbind",
  "rep",
  "seq",
  "seq_len",
  "seq_along",
  "rev",
  "sort",
  "order",
  "rank",
  "unique",
  "table",
  "cut",
  "scale",
  "factor",
  "ordered",
  "interaction",
  "matrix",
  "t",
  "diag",
  "solve",
  "det",
  "eigen",
  "svd",
  "crossprod",
  "rowSums",
  "colSums",
  "rowMeans",
  "colMeans",
  "data.frame",
  "merge",
  "paste",
  "paste0",
  "nchar",
  "I",
  "as.numeric",
  "as.integer",
  "as.character",
  "as.factor",
  "as.vector",
  "as.matrix",
  "as.list",
  "as.data.frame",
  "as.Date",
  "print",
  "summary",
  "format",
  "plot",
  "sample",
  "set.seed"
)
OTHER_FUNCTIONS <- list(
  base = BASE_FUNCTIONS,
  utils = c("head", "tail", "str"),
  methods = c("new", "show"),
  splines = c("bs", "ns"),
  graphics = c("plot", "hist", "boxplot", "barplot", "lines", "points", "abline", "legend", "title", "text")
)

load_library <- function(package) {
  suppressPackageStartupMessages(library(package, character.only = TRUE))
  LIBRARY$name <- package
  LIBRARY$namespace <- asNamespace(package)
  LIBRARY$exports <- Filter(is_own_function, grep("^[[:alpha:]]", getNamespaceExports(package), value = TRUE))
  LIBRARY$methods <- registered_methods(LIBRARY$namespace)
}

# Not one that is only passed on from another package.
is_own_function <- function(name) {
  value <- getExportedValue(LIBRARY$name, name)
  own <- exists(name, LIBRARY$namespace, inherits = FALSE) || isS4(value)
  make.names(name) == name && own && is.function(value) && !is.primitive(value)
}

# The S3 methods: their generic, class and function, by GENERIC.CLASS.
registered_methods <- function(namespace) {
  table <- if (isBaseNamespace(namespace)) matrix("", 0, 3) else getNamespaceInfo(namespace, "S3methods")
  methods <- lapply(seq_len(nrow(table)), function(row) {
    definition <- table[[row, 3]]
    if (is.character(definition)) {
      definition <- get0(definition, namespace, mode = "function")
    }
    list(generic = table[[row, 1]], class = table[[row, 2]], definition = definition)
  })
  names(methods) <- vapply(methods, function(method) paste(method$generic, method$class, sep = "."), "")
  usable <- vapply(
    methods,
    function(m) typeof(m$definition) == "closure" && grepl("^[[:alpha:]][[:alnum:]._]*$", m$generic),
    NA
  )
  methods[usable & !duplicated(names(methods))]
}

library_function <- function(name) {
  if (name %in% LIBRARY$exports) getExportedValue(LIBRARY$name, name) else LIBRARY$methods[[name]]$definition
}

public_function <- function(package, name) {
  if (package == LIBRARY$name) {
    return(library_function(name))
  }
  open <- name %in% OTHER_FUNCTIONS[[package]] || (package == "stats" && name %in% getNamespaceExports("stats"))
  if (open && is.function(value <- getExportedValue(package, name))) value
}

# The places in which a bare name is looked for, in order.
open_packages <- function() c(LIBRARY$name, "stats", names(OTHER_FUNCTIONS))

find_function <- function(path) {
  parts <- strsplit(path, "::", fixed = TRUE)[[1]]
  if (length(parts) == 2) {
    return(public_function(parts[1], parts[2]))
  }
  for (package in if (length(parts) == 1) open_packages()) {
    if (!is.null(found <- public_function(package, path))) return(found)
  }
}

target_function <- function(path) {
  find_function(path) %||% fail("UnknownTarget", path, " is not a public function of ", LIBRARY$name, " or of stats.")
}

# The data sets of a package: for each name, the file that holds it.
data_sets <- function(package) {
  key <- paste("data", package)
  if (is.null(LIBRARY[[key]])) {
    items <- tryCatch(utils::data(package = package)$results[, "Item"], error = function(error) character())
    LIBRARY[[key]] <- structure(sub(".*\\((.*)\\)$", "\\1", items), names = sub(" \\(.*", "", items))
  }
  LIBRARY[[key]]
}

data_set <- function(package, name) {
  if (!name %in% names(data_sets(package))) {
    return(NULL)
  }
  holder <- new.env()
  utils::data(list = data_sets(package)[[name]], package = package, envir = holder)
  holder[[name]]
}

# A function, an exported constant or a data set.
find_symbol <- function(path) {
  if (!is.null(found <- find_function(path))) {
    return(found)
  }
  parts <- strsplit(path, "::", fixed = TRUE)[[1]]
  name <- parts[length(parts)]
  packages <- if (length(parts) == 2) parts[1] else c(LIBRARY$name, "datasets")
  if (LIBRARY$name %in% packages && grepl("^[[:alpha:]]", name) && name %in% getNamespaceExports(LIBRARY$name)) {
    return(getExportedValue(LIBRARY$name, name))
  }
  for (package in packages) {
    if (!is.null(found <- data_set(package, name))) return(found)
  }
  fail("UnknownSymbol", path, " is not a public function, constant or data set. Write it as PACKAGE::NAME.")
}

parameters_of <- function(definition) {
  as.list(formals(if (is.primitive(definition)) args(definition) %||% list else definition))
}

# The name under which the unnamed values of `...` are given.
dots_name <- function(definition) if ("args" %in% names(parameters_of(definition))) "dots" else "args"

has_no_default <- function(parameters) vapply(parameters, function(default) identical(default, quote(expr = )), NA)

is_generic <- function(definition) typeof(definition) == "closure" && "UseMethod" %in% all.names(body(definition))

s3_methods_of <- function(generic) {
  lapply(Filter(function(method) method$generic == generic, LIBRARY$methods), `[[`, "definition")
}

first_parameter <- function(definition) c(names(parameters_of(definition)), "")[1]

# Functions and data sets that an argument gave by name keep that name in the call, as in glm(family = poisson).
named_as <- function(path, value) {
  LIBRARY$named[[sub(".*::", "", path)]] <- value
  value
}

source_text <- function(code) paste(trimws(deparse(code, width.cutoff = 500L)), collapse = " ")

# What R's conventions say of a parameter that no example shows.
FORMS_BY_NAME <- list(
  formula = "formula",
  data = "table",
  newdata = "table",
  FUN = "function",
  fun = "function",
  fn = "function",
  subset = "expression"
)
