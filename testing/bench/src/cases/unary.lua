-- Has wrk post JSON deltas to one session after another. `%d` in the path stands for a session's number.
-- Arguments: the path, the key, the number of sessions, the events in a request, and a prefix for this run's ids.

local words = { "return ", "value ", "error ", "module ", "string ", "number ", "index ", "server ", "token " }
local delta = '{"eventId":"%s-%023d","runId":"run","itemUpdated":{"itemId":"answer","append":{"text":"%s"}}}'
local head = "POST %s HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer %s\r\ncontent-type: application/json\r\n"

local heads, texts, events, event_count, prefix = {}, {}, {}, 0, ""
local request_count = 0

---@param arguments string[]
function init(arguments)
  for number = 0, tonumber(arguments[3]) - 1 do
    heads[number + 1] = head:format(arguments[1]:format(number), arguments[2])
  end
  for place = 1, 1000 do
    local text = ""
    while #text < 20 do
      text = text .. words[math.random(#words)]
    end
    texts[place] = text:sub(1, 20)
  end
  event_count, prefix = tonumber(arguments[4]), arguments[5]
end

---@return string
function request()
  local number = request_count % #heads
  for place = 1, event_count do
    local id = request_count * event_count + place
    events[place] = delta:format(prefix, id, texts[id % #texts + 1])
  end
  request_count = request_count + 1

  local body = '{"sessionId":"session-' .. number .. '","events":[' .. table.concat(events, ",") .. "]}"
  return heads[number + 1] .. "content-length: " .. #body .. "\r\n\r\n" .. body
end

---@param summary { requests: integer, duration: integer, errors: table<string, integer> }
function done(summary)
  local errors = summary.errors
  local failures = errors.connect + errors.read + errors.write + errors.status
  print(("%d %d %d"):format(summary.requests, failures, summary.duration))
end
