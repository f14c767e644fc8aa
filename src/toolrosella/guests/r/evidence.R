# Runs evidence under the tracer, each file in a forked process. See docs/guest-protocol.md for what it writes.

CHECKS <- paste0(
  "^(testthat::|tinytest::)?(stopifnot|check(Equals\\w*|True|Identical)|",
  "expect_(equal\\w*|identical|equivalent|true|false|match|[lg]te?|setequal|that))$"
)
MAX_PROBLEMS <- 3 # of one file; later errors mostly follow from the first

main <- function(plan_file) {
  plan <- read_json(plan_file)
  RECORD$output <- plan[["output"]]
  RECORD$events <- file(file.path(RECORD$output, "events.jsonl"), "a")
  load_library(plan[["config"]][["package"]])
  prepare_figures()
  preload_fonts()
  pages <- manual_pages()
  for (package in unique(c(LIBRARY$name, .packages()))) {
    data_sets(package)
  }
  shadows <- stand_ins()
  for (evidence in plan[["evidence"]]) {
    emit(list(began = evidence[["file"]]))
    if (evidence[["kind"]] == "test") {
      for (framework in c("testthat", "tinytest")) {
        requireNamespace(framework, quietly = TRUE)
      }
    }
    job <- parallel::mcparallel(run_evidence(evidence, pages, shadows, plan[["source"]]), silent = TRUE)
    await(job, evidence[["file"]], plan[["seconds_each"]])
  }
}

emit <- function(event) write_json(event, RECORD$events)

report_problem <- function(file, message) emit(list(failed = file, message = message))

await <- function(job, file, seconds) {
  outcome <- suppressWarnings(parallel::mccollect(job, wait = FALSE, timeout = seconds))
  if (is.null(outcome)) {
    tools::pskill(job$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(job))
    report_problem(file, sprintf("It was stopped at its time limit of %.0f s.", seconds))
  } else if (!isTRUE(outcome[[1]])) {
    report_problem(file, if (is.null(outcome[[1]])) "R crashed or quit." else as.character(outcome[[1]]))
  }
  tempdir(check = TRUE) # a copy that quits takes the folder with it
}

run_evidence <- function(evidence, pages, shadows, source) {
  TRACE$evidence <- evidence
  TRACE$problems <- 0
  page <- if (evidence[["kind"]] == "doctest") pages[[basename(evidence[["file"]])]]
  TRACE$context <- rd_prose(page, "\\title")
  enter_folder(file.path(source, dirname(evidence[["file"]])), evidence[["kind"]])
  scope <- globalenv()
  if (evidence[["kind"]] == "test") {
    scope <- test_scope(shadows)
  } else {
    attach(shadows, name = "stand-ins", warn.conflicts = FALSE)
  }
  for (chunk in if (is.null(page)) evidence[["chunks"]] else list(list(line = 1, code = rd_examples(page)))) {
    statements <- attempt(function() {
      parse(text = paste0(strrep("\n", chunk[["line"]] - 1), chunk[["code"]]), keep.source = TRUE)
    })
    run_statements(statements, attr(statements, "srcref"), scope)
  }
  TRUE
}

# A new working directory, in which the files beside the evidence can be read.
enter_folder <- function(original, kind) {
  dir.create(folder <- tempfile("example"))
  setwd(folder)
  beside <- if (kind == "doctest") character() else list.files(original, full.names = TRUE)
  beside <- beside[!grepl("\\.(R|Rd|Rmd|Rnw)$|^(R|man|src|_snaps)$", basename(beside), ignore.case = TRUE)]
  sizes <- vapply(
    beside,
    function(path) sum(file.size(c(path, list.files(path, full.names = TRUE, recursive = TRUE)))),
    0
  )
  file.copy(beside[which(sizes < MAX_KEPT_BYTES)], folder, recursive = TRUE, copy.mode = FALSE)
}

# Tests see the package's private names too.
test_scope <- function(shadows) {
  for (framework in intersect(c("tinytest", "testthat"), loadedNamespaces())) {
    suppressPackageStartupMessages(library(framework, character.only = TRUE, warn.conflicts = FALSE))
  }
  block <- function(description, code) {
    code <- substitute(code)
    braced <- is_call_to(code, "{")
    run_statements(
      if (braced) as.list(code)[-1] else list(code),
      if (braced) attr(code, "srcref")[-1],
      new.env(parent = parent.frame())
    )
  }
  ignored <- function(...) invisible()
  harness <- list(
    test_that = block,
    it = block,
    context = ignored,
    skip_on_cran = ignored,
    local_edition = ignored,
    test_check = ignored,
    test_package = ignored,
    test_path = function(...) file.path(".", ...)
  )
  if (!"describe" %in% LIBRARY$exports) {
    harness$describe <- block
  }
  new.env(parent = list2env(c(shadows, harness), parent = LIBRARY$namespace))
}

run_statements <- function(statements, places, scope) {
  note_statements(places, "skipped")
  for (index in seq_along(statements)) {
    statement <- statements[[index]]
    if (index <= length(places)) {
      TRACE$line <- places[[index]][1]
    }
    earlier <- length(RECORD$calls)
    outcome <- attempt(function() list(eval(statement, scope)))
    note_statements(places[index], if (is.null(outcome)) "failed" else "ran")
    if (is.call(statement) && grepl(CHECKS, source_text(statement[[1]])) && has_passed(outcome)) {
      note_checked(statement, scope, earlier)
    }
  }
}

# Guides say which of their code ran.
note_statements <- function(places, fate) {
  if (length(places) && !TRACE$evidence[["kind"]] %in% c("test", "doctest")) {
    lines <- lapply(places, function(place) place[1])
    emit(list(statements = TRACE$evidence[["file"]], lines = lines, fate = fate))
  }
}

has_passed <- function(outcome) {
  !is.null(outcome) && !(inherits(outcome[[1]], "tinytest") && !isTRUE(as.logical(outcome[[1]])))
}

attempt <- function(work) {
  tryCatch(suppressMessages(suppressWarnings(work())), skip = function(skip) NULL, error = function(error) {
    TRACE$problems <- TRACE$problems + 1
    wanting <- inherits(error, "packageNotFoundError")
    if (TRACE$problems <= MAX_PROBLEMS || wanting) {
      report_problem(TRACE$evidence[["file"]], paste(conditionMessage(error), collapse = " "))
    }
    NULL
  })
}

# A check vouches for the calls inside it, and for those that made its variables.
note_checked <- function(statement, scope, earlier) {
  values <- Filter(Negate(is.null), mget(all.vars(statement), scope, ifnotfound = list(NULL), inherits = TRUE))
  inside <- setdiff(seq_along(RECORD$calls), c(seq_len(earlier), TRACE$consumed))
  # If the check calls the package, its variables are that call's inputs.
  makers <- if (!length(inside)) {
    lapply(values, function(value) Find(function(call) identical(call$value, value), RECORD$calls, right = TRUE)$id)
  }
  for (id in c(inside, unlist(makers))) {
    emit(list(checked = call_key(id)))
  }
}

call_key <- function(id) paste(TRACE$evidence[["file"]], id)

report_call <- function(call, seen) {
  sample <- list(
    target = call$target,
    origin = list(kind = TRACE$evidence[["kind"]], file = TRACE$evidence[["file"]], line = call$line %||% 0),
    forms = json_object(call$forms),
    reason = call$reason,
    context = TRACE$context,
    effects = seen$effects
  )
  if (!nzchar(call$reason)) {
    sample <- c(sample, list(steps = steps_of(call), expected = seen$witness))
  }
  emit(list(key = call_key(call$id), sample = sample))
}
