# cmake -DFILES=a.fb;b.fb -DOUTPUT=prelude.c -P embed_prelude.cmake
# Writes the C file that defines prelude_text.
set(hex "")
foreach(path IN LISTS FILES)
  file(READ "${path}" contents HEX)
  string(APPEND hex "${contents}")
  if(NOT contents MATCHES "0a$")
    string(APPEND hex "0a")
  endif()
endforeach()

string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${hex}")
string(REPLACE "'\\x0a'," "'\\n',\n" characters "${characters}")
file(WRITE "${OUTPUT}" "#include \"prelude/prelude.h\"\n\nconst char prelude_text[] = {\n${characters}0};\n")
