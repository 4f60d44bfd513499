# cmake -DFILES=a.fb;b.fb -DNAME=prelude_text -DOUTPUT=prelude_text.c -P embed_text.cmake
# Writes a C file that defines the string NAME as the files' text, one after another.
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
file(WRITE "${OUTPUT}" "const char ${NAME}[] = {\n${characters}0};\n")
