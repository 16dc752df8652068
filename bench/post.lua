-- wrk script: POST the file that follows "--".
function init(args)
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  wrk.body = assert(io.open(args[1], "rb")):read("*a")
end
