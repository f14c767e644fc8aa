# What calls draw. One device outlasts them, so that a call can add to the figure of an earlier one.

FIGURES <- new.env()
MAX_PAGES <- 20
# Entries of a display list that put no ink on the page.
SETTINGS <- c(
  "C_par",
  "C_layout",
  "palette",
  "palette2",
  "C_plot_new",
  "C_plot_window",
  "C_strWidth",
  "C_strHeight",
  "C_clip"
)

prepare_figures <- function() {
  options(device = function(...) {
    grDevices::pdf(NULL, width = 8, height = 6)
    grDevices::dev.control("enable")
    FIGURES$device <- grDevices::dev.cur()
  })
  setHook("before.plot.new", function() if (on_own_device() && graphics::par("page")) turn_page())
  setHook("before.grid.newpage", function() if (on_own_device()) turn_page())
}

# For a process that is about to fork many times: its copies then find the fonts loaded.
preload_fonts <- function() {
  grDevices::pdf(NULL)
  grDevices::dev.off()
}

on_own_device <- function() identical(grDevices::dev.cur(), FIGURES$device)
current_page <- function() if (on_own_device()) grDevices::recordPlot()

begin_drawing <- function() {
  FIGURES$pages <- list()
  FIGURES$marks <- list()
  FIGURES$turned <- FALSE
  FIGURES$seen <- length(current_page()[[1]])
}

turn_page <- function() {
  collect_page()
  FIGURES$turned <- TRUE
  FIGURES$seen <- 0
}

collect_page <- function() {
  page <- current_page()
  entries <- as.list(page[[1]])
  marks <- Filter(function(entry) !entry_name(entry) %in% SETTINGS, entries[seq_along(entries) > FIGURES$seen %||% 0])
  if (!length(marks)) {
    return()
  }
  if (length(FIGURES$pages) == MAX_PAGES) {
    return(warning("Only the first ", MAX_PAGES, " figures are kept.", call. = FALSE))
  }
  FIGURES$pages <- c(FIGURES$pages, list(page))
  FIGURES$marks <- c(FIGURES$marks, marks)
}

entry_name <- function(entry) {
  routine <- if (length(entry[[2]])) entry[[2]][[1]]
  if (is.list(routine) && is_text(routine[["name"]])) routine[["name"]] else "grid"
}

# `fresh` is false if the call only added to a figure that was there.
end_drawing <- function() {
  blank <- FIGURES$seen == 0
  collect_page()
  list(pages = FIGURES$pages, marks = FIGURES$marks, fresh = FIGURES$turned || blank)
}

# These draw themselves only when they are printed.
is_deferred_plot <- function(value) inherits(value, c("ggplot", "trellis"))

save_figure <- function(page, path) {
  own <- grDevices::dev.cur()
  open <- switch(tolower(tools::file_ext(path)), pdf = grDevices::pdf, svg = grDevices::svg, function(path, ...) {
    bitmap <- if (endsWith(path, ".png")) grDevices::png else grDevices::jpeg
    bitmap(path, ..., units = "in", res = 120, type = if (capabilities("cairo")) "cairo" else getOption("bitmapType"))
  })
  open(gsub("%", "%%", path, fixed = TRUE), width = 8, height = 6)
  on.exit({
    grDevices::dev.off()
    if (own > 1) grDevices::dev.set(own)
  })
  if (is_deferred_plot(page)) {
    print(page)
  } else {
    grDevices::replayPlot(page)
  }
  normalizePath(path, mustWork = FALSE)
}

save_figures <- function(pages) {
  names <- basename(tempfile(rep("figure-", length(pages)), fileext = ".png"))
  unlist(Map(save_figure, pages, file.path(getwd(), names)))
}
