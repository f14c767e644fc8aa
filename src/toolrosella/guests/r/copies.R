# The `map` request: batches of items, each in a fork of this process with a folder of its own.

MAX_PRINTED <- 2000
LOOK_SECONDS <- 0.02

mapped <- function(request) {
  refuse_open_connections()
  first_seed <- sample.int(.Machine$integer.max, 1)
  running <- list()
  on.exit(lapply(running, end_copy))
  report <- list()
  repeat {
    while (length(running) < request[["cores"]]) {
      batch <- suspendInterrupts(ask_host(c(report, need = "items")))
      report <- list()
      if (!length(batch)) {
        break
      }
      running <- c(running, list(new_copy(request, batch, first_seed)))
    }
    if (!length(running)) {
      return(json_object())
    }
    report <- next_report(running, request[["seconds"]])
    is_done <- vapply(running, function(copy) copy$batch == report$batch, NA)
    lapply(running[is_done], end_copy)
    running <- running[!is_done]
  }
}

# Forks share the position in each open file.
refuse_open_connections <- function() {
  open <- showConnections()
  names <- open[open[, "class"] != "textConnection" & !startsWith(open[, "description"], "/dev/fd/"), "description"]
  if (length(names)) {
    fail("InvalidArguments", "The items cannot share the open connection to ", names[1], ". Close it first.")
  }
}

new_copy <- function(request, batch, first_seed) {
  scratch <- tempfile("copy-")
  dir.create(scratch)
  job <- parallel::mcparallel(work_on(request[["steps"]], batch, first_seed, scratch), mc.set.seed = FALSE)
  list(batch = batch[["batch"]], job = job, scratch = scratch, began = Sys.time())
}

end_copy <- function(copy) {
  if (!file.exists(file.path(copy$scratch, "collected"))) {
    tools::pskill(copy$job$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(copy$job))
  }
  unlink(copy$scratch, recursive = TRUE)
}

next_report <- function(running, seconds) {
  repeat {
    for (copy in running) {
      pass_on_need(copy)
      ended <- suppressWarnings(parallel::mccollect(copy$job, wait = FALSE, timeout = LOOK_SECONDS / length(running)))
      if (length(ended)) {
        file.create(file.path(copy$scratch, "collected"))
        crash <- list(failure = list(type = "WorkerCrashed", message = "Its process crashed."))
        return(c(if (is.list(ended[[1]])) list(replies = ended[[1]]) else crash, batch = copy$batch))
      }
      if (difftime(Sys.time(), copy$began, units = "secs") > seconds) {
        late <- paste("The item was stopped at its time limit of", seconds, "s. Raise that with --timeout SECONDS.")
        return(list(failure = list(type = "Timeout", message = late), batch = copy$batch))
      }
    }
  }
}

# Only the parent speaks with the host. A copy leaves its request for a table as a file, and waits for another.
pass_on_need <- function(copy) {
  if (file.exists(file.path(copy$scratch, "need"))) {
    need <- taken_from(copy$scratch, "need")
    leave_in(copy$scratch, "answer", suspendInterrupts(exchange_with_host(c(need, batch = copy$batch))))
  }
}

ask_parent <- function(need, scratch) {
  leave_in(scratch, "need", need)
  while (!file.exists(file.path(scratch, "answer"))) {
    Sys.sleep(0.002)
  }
  taken_from(scratch, "answer")
}

leave_in <- function(folder, name, message) {
  saveRDS(message, partial <- file.path(folder, paste0(name, ".partial")))
  file.rename(partial, file.path(folder, name))
}

taken_from <- function(folder, name) {
  on.exit(unlink(file.path(folder, name)))
  readRDS(file.path(folder, name))
}

work_on <- function(steps, batch, first_seed, scratch) {
  setwd(batch[["folder"]])
  HOST$relay <- function(need) ask_parent(need, scratch)
  lapply(batch[["items"]], function(item) {
    began <- Sys.time()
    set.seed((first_seed + item[[1]]) %% .Machine$integer.max)
    seen <- with_printed(function() list(reply = item_reply(steps, item[[2]], batch[["places"]])), split = FALSE)
    setwd(batch[["folder"]])
    printed <- if (nchar(seen$printed, "bytes") > MAX_PRINTED) {
      paste0(substr(seen$printed, 1, MAX_PRINTED), "...")
    } else {
      seen$printed
    }
    c(seen$reply, list(printed = c(printed, ""), seconds = as.numeric(difftime(Sys.time(), began, units = "secs"))))
  })
}

item_reply <- function(steps, arguments, places) {
  for (at in seq_along(steps)) {
    reply <- answering(function() respond(c(steps[[at]], list(args = arguments[[at]], places = places))))
    if (!is.null(reply[["error"]])) {
      break
    }
  }
  reply
}
