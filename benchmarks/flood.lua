-- Sends the reviews in the given files in turn, and counts the answers by what they are.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(files)
  requests, turn, judged, shed, other = {}, 0, 0, 0, 0
  for _, name in ipairs(files) do
    local body = assert(io.open(name)):read("*a")
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function response(status, _, body)
  if status ~= 200 then
    other = other + 1
  elseif body:find('"code":503', 1, true) then
    shed = shed + 1
  else
    judged = judged + 1
  end
end

function done(summary)
  local thread, errors = threads[1], summary.errors
  local failed = thread:get("other") + errors.connect + errors.read + errors.write + errors.timeout
  io.write(string.format("RESULT %d %d %d\n", thread:get("judged"), thread:get("shed"), failed))
end
