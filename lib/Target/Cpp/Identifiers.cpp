//===- Identifiers.cpp - Users' names and text, in C++ --------------------===//

#include "Identifiers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace fvs;

/// Keywords up to C++26, and the macros that a program is sure to have, or that
/// do not look like macros.
static constexpr StringRef Reserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char char8_t char16_t char32_t class compl concept const consteval "
    "constexpr constinit const_cast continue contract_assert co_await "
    "co_return co_yield decltype default delete do double dynamic_cast else "
    "enum explicit export extern false float for friend goto if inline int "
    "long mutable namespace new noexcept not not_eq nullptr operator or or_eq "
    "private protected public register reinterpret_cast requires return short "
    "signed sizeof static static_assert static_cast struct switch template "
    "this thread_local throw true try typedef typeid typename typeof union "
    "unsigned using virtual void volatile wchar_t while xor xor_eq defined std "
    "alloca assert errno i386 linux math_errhandling offsetof setjmp stderr "
    "stdin stdout strdupa strndupa sun unix va_arg va_copy va_end va_start "
    "htobe16 htobe32 htobe64 htole16 htole32 htole64 be16toh be32toh be64toh "
    "le16toh le32toh le64toh sched_priority EOF NULL ";

/// What the C and POSIX libraries declare globally, among plain words.
static constexpr StringRef Globals =
    " abort abs accept access acct alarm atexit basename bind brk calloc ceil "
    "chdir chmod chown chroot clock clone close connect cos crypt ctime daemon "
    "dirname div dup erf exit exp fabs fclose fcntl flock floor fopen fork "
    "free fsync gamma getc getchar getenv getline gets glob index ioctl kill "
    "link listen log log2 log10 main malloc mkdir mmap mount nan nice open "
    "pause pipe poll posix pow printf putc puts qsort raise rand random read "
    "realloc reboot recv remainder remove rename revoke rewind rindex rmdir "
    "round scanf select send shutdown signal sin sleep socket splice sqrt stat "
    "sync syscall syslog system tan tee time timer_t times timespec timeval "
    "timezone tm trunc truncate uint ulong umask uname unlink ushort wait "
    "write daylight environ j0 j1 jn y0 y1 yn size_t FILE ";

static bool isAmong(StringRef Words, StringRef Name) {
  return Words.contains((" " + Name + " ").str());
}

/// Without a leading or a double underscore, which are the compiler's.
static std::string sanitize(StringRef Name) {
  std::string Result;
  for (unsigned char C : Name) {
    if (llvm::isAlnum(C))
      Result += char(C);
    else if (!llvm::isASCII(C))
      Result += "x" + llvm::utohexstr(C);
    else if (!Result.empty() && Result.back() != '_')
      Result += '_';
  }
  if (!Name.ends_with("_") && StringRef(Result).ends_with("_"))
    Result.pop_back();
  if (Result.empty() || llvm::isDigit(Result[0]))
    Result.insert(0, "n");
  return isAmong(Reserved, Result) ? Result + "_" : Result;
}

std::vector<std::string> cpp::Scope::add(ArrayRef<StringRef> Names) {
  std::vector<std::string> Result(Names.size());
  for (auto [Name, Identifier] : llvm::zip_equal(Names, Result))
    if (sanitize(Name) == Name && Taken.insert(Name).second)
      Identifier = Name;
  for (auto [Name, Identifier] : llvm::zip_equal(Names, Result)) {
    if (!Identifier.empty())
      continue;
    Identifier = sanitize(Name);
    std::string Stem = StringRef(Identifier).rtrim('_').str() + "_";
    for (unsigned N = 1; !Taken.insert(Identifier).second; ++N)
      Identifier = N == 1 ? Stem : Stem + std::to_string(N);
  }
  return Result;
}

std::string cpp::namespaceFor(StringRef Name) {
  SmallVector<StringRef> Parts;
  Name.split(Parts, "::", -1, /*KeepEmpty=*/false);
  if (Parts.empty())
    return "monitor";
  SmallVector<std::string> Safe(llvm::map_range(Parts, sanitize));
  if (isAmong(Globals, Safe[0]))
    Safe[0] += '_';
  return llvm::join(Safe, "::");
}

bool cpp::looksLikeMacro(StringRef Identifier) {
  return llvm::isUpper(Identifier[0]) &&
         (Identifier.size() == 1 || !llvm::isLower(Identifier[1]));
}

std::string cpp::quote(StringRef Text) {
  std::string Result = "\"";
  llvm::raw_string_ostream OS(Result);
  for (unsigned char C : Text) {
    // Two question marks could start a trigraph.
    if (C == '"' || C == '\\' || C == '?')
      OS << '\\' << C;
    else if (llvm::isPrint(C))
      OS << C;
    else
      OS << llvm::format("\\%03o", C);
  }
  return Result + '"';
}
