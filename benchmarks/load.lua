-- For wrk. Posts the file given first, and counts the answers that lack any of the other arguments.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  wrk.body = io.open(args[1], "rb"):read("*a")
  expected = { unpack(args, 2) }
  wrong = 0
end

function response(status, headers, body)
  for _, text in ipairs(expected) do
    if status ~= 200 or not body:find(text, 1, true) then
      wrong = wrong + 1
      return
    end
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  io.write(string.format("RESULT %d %d %d %d\n", summary.requests, summary.duration, latency:percentile(99), failed))
end
