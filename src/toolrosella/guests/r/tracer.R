# Records the calls that an example makes of the package.
#
# The package is left as it is. The example sees stand-ins of the same names, each of which looks at the arguments and
# then makes the call as it was written, so that functions which read their caller's code still can.

CALLS_PER_TARGET <- 8 # in one file; later ones are only made
# Calls that are no tools here, but make the package's inputs or the figure that it adds to.
SUPPORTING <- list(
  stats = c(
    "lm",
    "glm",
    "aov",
    "nls",
    "loess",
    "dist",
    "as.dist",
    "hclust",
    "as.dendrogram",
    "kmeans",
    "prcomp",
    "density",
    "ts"
  ),
  methods = "new",
  base = "plot"
)

TRACE <- list2env(list(busy = FALSE, counts = list(), made = 0, page = NULL, seed = NULL))

stand_ins <- function() {
  generics <- setdiff(
    vapply(LIBRARY$methods, `[[`, "", "generic"),
    c(LIBRARY$exports, "c", "length", "names", "dim", "rep")
  )
  generics <- Filter(function(name) typeof(get0(name, globalenv(), mode = "function")) == "closure", generics)
  names <- unique(c(LIBRARY$exports, generics, unlist(SUPPORTING)))
  stand_ins <- lapply(structure(names, names = names), function(name) {
    stand_in(name, get(name, globalenv(), mode = "function"))
  })
  c(
    stand_ins,
    list(
      "::" = function(pkg, name) {
        own <- as.character(substitute(pkg)) == LIBRARY$name && as.character(substitute(name)) %in% LIBRARY$exports
        if (own) {
          stand_ins[[as.character(substitute(name))]]
        } else {
          getExportedValue(as.character(substitute(pkg)), as.character(substitute(name)))
        }
      },
      set.seed = function(seed, ...) {
        set.seed(seed, ...)
        TRACE$seed <- if (!...length()) list(seed = seed, state = random_state())
        invisible()
      },
      # A tool draws on a page of its own, so the examples do too.
      layout = function(...) invisible(1),
      par = function(...) {
        if (any(nzchar(setdiff(...names(), "no.readonly"))) || (...length() && is.list(..1))) {
          invisible(list())
        } else {
          graphics::par(...)
        }
      }
    )
  )
}

stand_in <- function(name, definition) {
  force(name)
  structure(function(...) traced(name, definition, sys.call(), parent.frame()), toolrosella_original = definition)
}

random_state <- function() get0(".Random.seed", globalenv(), inherits = FALSE)

set_random_state <- function(state) {
  if (!is.null(state)) {
    assign(".Random.seed", state, globalenv())
  } else if (!is.null(random_state())) {
    rm(".Random.seed", envir = globalenv())
  }
}

traced <- function(name, definition, code, caller) {
  frame <- new.env(parent = caller)
  frame[[name]] <- definition
  code[[1]] <- as.name(name)
  on.exit(hand_over(frame, name, caller))
  if (TRACE$busy || (TRACE$counts[[name]] %||% 0) >= 5 * CALLS_PER_TARGET) {
    return(eval(code, frame))
  }
  TRACE$counts[[name]] <- (TRACE$counts[[name]] %||% 0) + 1
  given <- look_at(spread_dots(code, caller), frame)
  call <- quietly(function() planned(name, definition, given))
  if (is.null(call)) {
    return(eval(given$code, frame))
  }
  seen <- quietly(function() seeded(function() watched(function() eval(given$code, frame), call$values, TRUE)))
  quietly(function() finish(call, seen))
  if (seen$visible && !is_deferred_plot(seen$value)) seen$value else invisible(seen$value)
}

# What the function assigned in its caller's frame belongs to the example.
hand_over <- function(frame, name, caller) {
  for (assigned in setdiff(ls(frame), c(name, attr(frame, "temporary")))) {
    assign(assigned, frame[[assigned]], caller)
  }
}

quietly <- function(work) {
  TRACE$busy <- TRUE
  on.exit(TRACE$busy <- FALSE)
  work()
}

spread_dots <- function(code, caller) match.call(function(...) NULL, code, envir = caller)

# The values of the arguments. One that is not the same when evaluated twice is evaluated here alone.
look_at <- function(code, frame) {
  parts <- as.list(code)[-1]
  values <- vector("list", length(parts))
  earlier <- length(RECORD$calls)
  for (place in seq_along(parts)) {
    if (identical(parts[[place]], quote(expr = ))) {
      next
    }
    before <- list(TRACE$made, random_state())
    value <- tryCatch(list(suppressWarnings(eval(parts[[place]], frame))), error = function(error) NULL)
    values[place] <- list(value)
    if (is.call(parts[[place]]) && is_text(value[[1]]) && is.null(attributes(value[[1]]))) {
      code[[place + 1]] <- value[[1]] # such as that of tempfile()
    } else if (!is.null(value) && !identical(before, list(TRACE$made, random_state()))) {
      variable <- paste0("x", place, ".")
      assign(variable, value[[1]], frame)
      attr(frame, "temporary") <- c(attr(frame, "temporary"), variable)
      code[[place + 1]] <- as.name(variable)
    }
  }
  TRACE$consumed <- c(TRACE$consumed, setdiff(seq_along(RECORD$calls), seq_len(earlier)))
  list(code = code, parts = parts, values = values)
}

# The call as a step, or NULL if it is not one to record.
planned <- function(name, definition, given) {
  own <- name %in% LIBRARY$exports
  method <- if (!own || is_generic(definition)) {
    tryCatch(dispatched(name, definition, given), error = function(error) NULL)
  }
  supporting <- names(Filter(function(names) name %in% names, SUPPORTING))
  if (!own && is.null(method) && !length(supporting)) {
    return(NULL)
  }
  served <- own || !is.null(method)
  target <- if (served) paste0(LIBRARY$name, "::", if (own) name else method) else paste0(supporting, "::", name)
  if (served && sum(vapply(RECORD$calls, function(call) call$target == target, NA)) >= CALLS_PER_TARGET) {
    return(NULL)
  }
  places <- tryCatch(
    matched(if (is.null(method)) definition else LIBRARY$methods[[method]]$definition, given),
    error = function(error) NULL
  )
  if (is.null(places)) {
    return(NULL)
  }
  values <- lapply(given$values, `[[`, 1)
  call <- list(target = target, served = served, values = structure(values[places], names = names(places)), reason = "")
  c(
    call[names(call) != "reason"],
    tryCatch(
      step_arguments(places, given, dots_name(definition), served),
      error = function(error) list(reason = conditionMessage(error))
    )
  )
}

# For each parameter that was given, the place of its argument. Those in `...` may have no name.
matched <- function(definition, given) {
  places <- structure(as.list(seq_along(given$parts)), names = names(given$parts))
  places <- unlist(as.list(match.call(definition, as.call(c(quote(f), places))))[-1]) %||% integer()
  names(places) <- names(places) %||% character(length(places))
  places[!has_no_default(given$parts[places])]
}

# The name of the package's S3 method that this call reaches, if any.
dispatched <- function(name, definition, given) {
  object <- given$values[[c(matched(definition, given), 1)[[1]]]][[1]]
  for (class in c(.class2(object), if (name %in% LIBRARY$exports) "default")) {
    if (paste(name, class, sep = ".") %in% names(LIBRARY$methods)) {
      return(paste(name, class, sep = "."))
    }
    if (!is.null(utils::getS3method(name, class, optional = TRUE, envir = globalenv()))) break
  }
}

step_arguments <- function(places, given, dots, served) {
  tables <- Filter(is.list, lapply(given$values, `[[`, 1))
  RECORD$columns <- unlist(lapply(tables, names))
  arguments <- lapply(places, function(place) {
    code <- given$parts[[place]]
    value <- given$values[[place]]
    is_column <- is.symbol(code) && as.character(code) %in% RECORD$columns && is.function(value[[1]])
    if (!is.null(value) && !is_column) {
      return(as_argument(value[[1]], all.vars(code)))
    }
    as_expression(source_text(code))
    argument(of_kind("expression", source_text(code)), "expression")
  })
  named <- nzchar(names(places))
  args <- lapply(arguments[named], `[[`, "json")
  forms <- lapply(arguments[named], function(argument) I(argument$forms))
  # A call outside the package has no forms of its own to tell a formula from text.
  for (name in names(args)) {
    if (!served && is_text(args[[name]]) && "formula" %in% forms[[name]]) {
      args[[name]] <- of_kind("formula", args[[name]])
    }
  }
  if (!all(named)) {
    args[[dots]] <- unname(lapply(arguments[!named], `[[`, "json"))
    forms[[dots]] <- I(unique(unlist(lapply(arguments[!named], `[[`, "forms"))))
  }
  list(args = args, forms = forms, needs = unlist(lapply(arguments, `[[`, "needs"), use.names = FALSE), reason = "")
}

# A call that draws random numbers gets a seed: the authors' if they have just set one.
seeded <- function(perform) {
  state <- random_state()
  theirs <- !is.null(state) && identical(state, TRACE$seed$state)
  seed <- if (theirs) TRACE$seed$seed else length(RECORD$calls) + 1
  if (!theirs) {
    set.seed(seed)
  }
  start <- random_state()
  on.exit(if (identical(random_state(), start)) set_random_state(state))
  seen <- perform()
  c(seen, if (!identical(random_state(), start)) list(seed = seed))
}

finish <- function(call, seen) {
  TRACE$made <- TRACE$made + 1
  for (name in seen$effects$outputs) {
    call$args[[name]] <- basename(call$values[[name]])
    call$forms[[name]] <- I("path")
  }
  adds <- length(seen$drawing$marks) && !seen$drawing$fresh
  if (adds && is.null(TRACE$page) && !nzchar(call$reason)) {
    call$reason <- "It adds to a figure that steps cannot draw."
  }
  call <- remember(c(
    list(needs = c(call$needs, if (adds) TRACE$page), value = seen$value, changed = call$values[names(seen$changed)]),
    call[c("target", "served", "reason")],
    list(args = call$args, forms = call$forms, seed = seen[["seed"]], seconds = seen$effects$seconds, line = TRACE$line)
  ))
  if (length(seen$drawing$marks) && seen$drawing$fresh) {
    TRACE$page <- if (call$reusable) call$id
  }
  if (call$served) report_call(call, seen)
}
