# The built-in tools `inspect` and `operate`, and `export`.

# A path is names joined by ".", "$" or "@", and subscripts. [0] counts from zero, as in every toolkit; [[1]] is R's.
part_of <- function(value, path) {
  while (nzchar(path <- sub("^[.$@]", "", trimws(path %||% "")))) {
    subscript <- regmatches(path, regexpr("^\\[\\[\\d+\\]\\]|^\\[+(?:'[^']*'|\"[^\"]*\"|[^]])*\\]+", path, perl = TRUE))
    taken <- if (length(subscript)) subscript else leading_name(value, path)
    if (length(subscript)) {
      value <- subscripted(value, subscript)
    } else if (!taken %in% c("loc", "iloc") || taken %in% member_names(value)) {
      value <- member(value, taken)
    } else if (length(dim(value)) == 2) {
      path <- sub("^(i?loc\\[[^],]*)\\]", "\\1,]", path)
    }
    path <- substring(path, nchar(taken) + 1)
  }
  value
}

member_names <- function(value) {
  own <- if (is.environment(value)) {
    ls(value)
  } else if (is.matrix(value)) {
    colnames(value)
  } else {
    names(value)
  }
  grep("^[^.]", c(own, names(attributes(value))), value = TRUE)
}

# R's names have dots in them, so the longest that fits is the one meant.
leading_name <- function(value, path) {
  names <- c(member_names(value), "loc", "iloc")
  fitting <- names[
    startsWith(path, names) & substring(path, nchar(names) + 1, nchar(names) + 1) %in% c("", ".", "$", "@", "[")
  ]
  if (length(fitting)) fitting[which.max(nchar(fitting))] else no_member(value, sub("[[$@].*", "", path))
}

no_member <- function(value, name) {
  known <- setdiff(member_names(value), c("names", "class"))
  fail(
    "KeyError",
    "This ",
    class(value)[1],
    " has no part ",
    name,
    ".",
    if (length(known)) paste0(" It has ", toString(known, 600), ".")
  )
}

member <- function(value, name) {
  if (!name %in% member_names(value)) {
    no_member(value, name)
  }
  if (is.matrix(value) && name %in% colnames(value)) {
    return(value[, name])
  }
  if (is.environment(value)) {
    return(get0(name, as.environment(value), inherits = FALSE))
  }
  if (!name %in% names(value)) {
    return(attr(value, name, exact = TRUE))
  }
  if (is.list(value)) .subset2(value, name) else value[[name]]
}

subscripted <- function(value, subscript) {
  inner <- gsub("^\\[+|\\]+$", "", subscript)
  if (grepl("^\\[\\[\\d+\\]\\]$", subscript)) {
    return(value[[position(as.numeric(inner) - 1, length(value))]])
  }
  keys <- regmatches(inner, gregexpr("(?:^|,)(?:'[^']*'|\"[^\"]*\"|[^,])*", inner, perl = TRUE))[[1]]
  keys <- lapply(trimws(sub("^,", "", keys)), function(key) {
    if (grepl("^['\"]", key)) {
      substr(key, 2, nchar(key) - 1)
    } else if (grepl("^-?\\d+$", key)) {
      as.numeric(key)
    } else {
      list(key)
    }
  })
  item(value, keys)
}

# Each key is a name, a position, or a list that holds the text of a slice.
item <- function(value, keys) {
  extents <- dim(value)
  if (length(keys) == 1 && is.character(keys[[1]])) {
    return(member(value, keys[[1]]))
  }
  if (length(extents) < 2) {
    if (length(keys) > 1) {
      fail("IndexError", "This ", class(value)[1], " takes one subscript.")
    }
    chosen <- positions(keys[[1]], length(value))
    return(if (is.list(keys[[1]])) value[chosen] else value[[chosen]])
  }
  if (length(keys) > length(extents)) {
    fail("IndexError", "This ", class(value)[1], " has ", length(extents), " dimensions.")
  }
  keys <- c(keys, rep(list(list(":")), length(extents) - length(keys)))
  for (axis in which(vapply(keys, is.character, NA))) {
    labels <- dimnames(value)[[axis]]
    if (!keys[[axis]] %in% labels) fail("KeyError", "There is no ", keys[[axis]], " among ", toString(labels, 600), ".")
  }
  chosen <- do.call(`[`, c(list(quote(value)), Map(positions, keys, extents)))
  if (is.data.frame(chosen) && !is.list(keys[[1]])) as.list(chosen) else chosen
}

positions <- function(key, size) {
  if (is.character(key)) {
    return(key)
  }
  if (is.numeric(key)) {
    return(position(key, size))
  }
  if (!grepl("^(-?\\d*\\s*:\\s*-?\\d*(:[1-9]\\d*)?)?$", key[[1]])) {
    fail("IndexError", "[", key[[1]], "] is not a position, a name or a slice.")
  }
  bounds <- as.numeric(strsplit(key[[1]], ":")[[1]])[1:3]
  bounds[is.na(bounds)] <- c(0, size, 1)[is.na(bounds)]
  ends <- pmin(pmax(bounds[1:2] + size * (bounds[1:2] < 0), 0), size)
  if (ends[1] < ends[2]) seq(ends[1] + 1, ends[2], bounds[3]) else integer()
}

position <- function(index, size) {
  if (index >= size || index < -size) {
    fail("IndexError", "There are only ", size, " items.")
  }
  index %% size + 1
}

OPERATIONS <- list(
  add = `+`,
  sub = `-`,
  mul = `*`,
  truediv = `/`,
  floordiv = `%/%`,
  mod = `%%`,
  pow = `^`,
  matmul = `%*%`,
  neg = `-`,
  pos = `+`,
  abs = abs,
  lt = `<`,
  le = `<=`,
  eq = `==`,
  ne = `!=`,
  ge = `>=`,
  gt = `>`,
  and_ = `&`,
  or_ = `|`,
  xor = xor,
  not_ = `!`,
  invert = `!`,
  float = as.numeric,
  len = function(value) if (length(dim(value)) > 1) nrow(value) else length(value),
  list = function(value) unname(if (is.atomic(value)) as.list(as.vector(value)) else as.list(value)),
  str = function(value) paste(utils::capture.output(print(value)), collapse = "\n"),
  contains = function(value, wanted) all(wanted %in% c(names(value), if (is.atomic(value)) as.vector(value))),
  getitem = function(value, key) {
    if (length(key) == 1 && !is.logical(key)) {
      return(item(value, list(key)))
    }
    if (is.numeric(key)) {
      key <- vapply(key, position, 0, NROW(value))
    }
    if (length(dim(value)) != 2) {
      value[key]
    } else if (is.character(key)) {
      value[, key, drop = FALSE]
    } else {
      value[key, , drop = FALSE]
    }
  },
  call = function(callee, ...) {
    if (is.function(callee)) callee(...) else fail("TypeError", "Only a function can be called.")
  }
)

# R changes no object in place, so these put the changed copy under the same handle.
assign_part <- function(op, given, values) {
  if (length(values) != 3 || !is_handle(given[[1]])) {
    fail("InvalidArguments", op, " takes a handle, a key and a value.")
  }
  object <- values[[1]]
  key <- values[[2]]
  if (is_text(key) && startsWith(key, ".")) {
    no_member(object, key)
  }
  if (typeof(object) == "S4" && !is.environment(object)) {
    methods::slot(object, key) <- values[[3]]
  } else {
    object[[if (is.numeric(key)) position(key, length(object)) else key]] <- values[[3]]
  }
  HANDLES[[given[[1]]]] <- object
  NULL
}

operated <- function(op, given) {
  values <- lapply(given, from_argument)
  if (op %in% c("setitem", "setattr")) {
    return(assign_part(op, given, values))
  }
  operation <- OPERATIONS[[op]] %||%
    OPERATIONS[[paste0(op, "_")]] %||%
    fail(
      "InvalidArguments",
      "R has no operation ",
      op,
      ". It has ",
      toString(c(names(OPERATIONS), "setitem", "setattr")),
      "."
    )
  call_with("operation", operation, values)
}

save_value <- function(value, path) {
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  suffix <- tolower(tools::file_ext(path))
  if (suffix %in% c("png", "jpg", "jpeg", "pdf", "svg")) {
    if (!is_deferred_plot(value)) {
      plot(value)
    }
    save_figure(if (is_deferred_plot(value)) value else current_page(), path)
    begin_drawing()
  } else if (suffix == "rds") {
    saveRDS(value, path)
  } else if (suffix == "json") {
    write_json(whole(value)$shown, path)
  } else if (suffix == "txt" || (is_text(value) && !grepl(TABLE_FILE, path))) {
    writeLines(if (is.character(value)) value else OPERATIONS$str(value), path)
  } else {
    write_table(as_flat_table(value), path)
  }
  normalizePath(path)
}

whole <- function(value) {
  view <- list2env(list(limit = Inf, exact = TRUE, plain = TRUE, truncated = FALSE, room = Inf))
  list(shown = show_value(value, view, 0), plain = view$plain && !view$truncated)
}

exported <- function(value, folder) {
  if (is.data.frame(value) || (is.matrix(value) && is.atomic(value) && length(dimnames(value)))) {
    return(portable_table(value, folder))
  }
  if (inherits(value, c("dist", "table", "ts"))) {
    value <- if (inherits(value, "dist")) as.matrix(value) else unclass(value)
  }
  if ((copy <- whole(value))$plain) {
    return(if (is.array(value)) list("$kind" = "array", value = copy$shown) else copy$shown)
  }
  saveRDS(value, path <- file.path(folder, "object.rds"))
  list("$kind" = "rds", value = path)
}
