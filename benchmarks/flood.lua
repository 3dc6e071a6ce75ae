-- Sends the reviews in the given files in turn, and counts the answers by what they are.
-- Before the files come the number of connections, and a file to create once they are all open.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  connections, all_open = tonumber(args[1]), args[2]
  -- wrk asks for one request that it only inspects.
  requests, sent, judged, shed, other = {}, -1, 0, 0, 0
  answered_at = 0
  for _, name in ipairs({ unpack(args, 3) }) do
    local body = assert(io.open(name)):read("*a")
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end

function request()
  sent = sent + 1
  if all_open and sent - judged - shed - other == connections then
    assert(io.open(all_open, "w")):close()
    all_open = nil
  end
  return requests[sent % #requests + 1]
end

function response(status, _, body)
  answered_at = os.time()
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
  local silent = os.time() - thread:get("answered_at")
  io.write(string.format("RESULT %d %d %d %d\n", thread:get("judged"), thread:get("shed"), failed, silent))
end
