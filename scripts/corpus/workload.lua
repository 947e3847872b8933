-- Exercises Lua's compiler, interpreter, collector and libraries. The output is deterministic.

local function digest(text)
  local hash = 0xcbf29ce484222325
  for i = 1, #text do hash = (hash ~ text:byte(i)) * 0x100000001b3 end
  return ("%016x"):format(hash)
end

-- Every operator on corner values, once folded by the compiler and once at run time.
local corners = { "0", "1", "-1", "2", "63", "64", "-65", "127", "128", "255", "65536",
  "0x7fffffff", "0x7fffffffffffffff", "0x8000000000000000", "0.5", "-3.0", "2^53", "1e308", "'10'" }
for operator in ("+ - * / // % ^ & | ~ << >> < <= == .. and"):gmatch("%S+") do
  for _, a in ipairs(corners) do
    local row = {}
    for _, b in ipairs(corners) do
      for _, form in ipairs { "return (%s) %s (%s)", "local a = %s return a %s (%s)" } do
        local _, result = pcall(assert(load(form:format(a, operator, b), "=case")))
        row[#row + 1] = result ~= result and "nan" or tostring(result)
      end
    end
    print(operator, a, digest(table.concat(row, " ")))
  end
end

local composite, primes = {}, {}
for n = 2, 200000 do
  if not composite[n] then
    primes[#primes + 1] = n
    for multiple = n * n, 200000, n do composite[multiple] = true end
  end
end
print(#primes, primes[#primes])

local digits = { 1 }
for factor = 2, 500 do
  local carry, i = 0, 1
  while i <= #digits or carry > 0 do
    local product = (digits[i] or 0) * factor + carry
    digits[i], carry, i = product % 1000000000, product // 1000000000, i + 1
  end
end
print(#digits, digits[#digits], digest(table.concat(digits)))

math.randomseed(42)
local words, counts = {}, {}
for i = 1, 30000 do
  local letters = {}
  for j = 1, math.random(1, 5) do letters[j] = string.char(math.random(97, 104)) end
  words[i] = table.concat(letters)
  counts[words[i]] = (counts[words[i]] or 0) + 1
end
local text = table.concat(words, " ")
table.sort(words, function(a, b)
  if counts[a] ~= counts[b] then return counts[a] > counts[b] end
  return a < b
end)
print(words[1], counts[words[1]], digest(table.concat(words)))
for _, pattern in ipairs { "(%a)%1", "%f[%w]a%w-h", "[^a-c ]+", "%bah", "(a*)(b?)()", "^.-hh" } do
  local replaced, count = text:gsub(pattern, "<%0>")
  print(pattern, count, text:find(pattern, -5000), digest(replaced))
end
for i = -7, 7 do print(("peephole"):sub(i, -i), ("ab"):rep(i, "-"), ("peephole"):byte(i)) end

for size = 1, 16 do
  for _, order in ipairs { "<", ">" } do
    local format = ("%si%d z s2 !4 Xi4 d"):format(order, size)
    local packed = format:pack(-size * 7, "zero", "counted", size / 3)
    print(digest(packed), format:unpack(packed))
  end
end
for bit = 0, 30 do
  local encoded = utf8.char(1 << bit, (2 << bit) - 1)
  print(#encoded, utf8.len(encoded), utf8.codepoint(encoded, 1, -1, true))
end
for base = 2, 36 do print(tonumber("-101", base), tonumber("zz", base), math.ult(base, -base)) end
print(("%5d|%-8.3f|%q|%a|%x"):format(42, math.pi, "a\n\0b", 0.1, -1), math.fmod(-7, 3))

local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end
local function walk(node, depth)
  coroutine.yield(depth)
  for _, child in ipairs(node) do walk(child, depth + 1) end
end
for _, mode in ipairs { "incremental", "generational" } do
  collectgarbage(mode)
  local weak, sum = setmetatable({}, { __mode = "k" }), 0
  for round = 1, 20 do
    weak[{}] = round
    for depth in coroutine.wrap(function() walk(tree(11), 0) end) do sum = sum + depth end
  end
  collectgarbage()
  print(mode, sum, next(weak))
end

local source = { "local t = {}" }
for i = 1, 3000 do
  source[#source + 1] = ("if %d %% 3 > 0 then t[%d] = %d.5 else t.k%d = %d end"):format(i, i, i, i, -i * i)
end
source[#source + 1] = "return t[2999] + t.k3000, debug.getinfo(1, 'l').currentline"
local binary = string.dump(assert(load(table.concat(source, "\n"), "=long")))
print(digest(binary), load(binary, "copy", "b")())

print(pcall(function()
  local guard <close> = setmetatable({}, { __close = function(_, why) print("closed", why) end })
  for i = math.maxinteger - 4, math.maxinteger, 3 do print(i) end
  return guard.missing.field
end))
print(load("x = = 1", "=bad"))
