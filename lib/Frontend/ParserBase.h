//===- ParserBase.h - What the generated parser stands on -----------------===//
//
// The grammar's superClass. ANTLR's own would make an object for each token and
// each use of a rule, which takes most of the time and memory of a parse. The
// members here hide those that generated code uses for that. Code that needs
// adaptive prediction does not compile against them.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_FRONTEND_PARSERBASE_H
#define FVS_LIB_FRONTEND_PARSERBASE_H

#include "antlr4-runtime.h"

namespace fvs {

// NOLINTBEGIN(readability-identifier-naming): ANTLR fixes the names.
class ParserBase : public antlr4::Parser {
public:
  explicit ParserBase(antlr4::TokenStream *) : Parser(nullptr) {}

  /// The type of the current token, in place of the token stream's.
  size_t LA(size_t) const { return Lookahead; }
  antlr4::Token *getCurrentToken() final { return nullptr; }

  /// \name In place of the error strategy
  /// @{
  /// Comes before each decision between alternatives.
  virtual void sync(ParserBase *) = 0;
  /// Comes when the token is none of a set, and consumes it or throws.
  virtual void recoverInline(ParserBase *) = 0;
  void reportMatch(ParserBase *) {}
  /// These come when an exception is about to end a rule.
  virtual void reportError(ParserBase *,
                           const antlr4::RecognitionException &) = 0;
  virtual void recover(ParserBase *, const std::exception_ptr &) = 0;
  /// @}

  /// Nobody reads a rule's context, so one serves for all uses of the rule.
  template <typename T> T *createInstance(antlr4::ParserRuleContext *, size_t) {
    static thread_local T Unread(nullptr, 0);
    return &Unread;
  }

protected:
  virtual void exitRule() = 0;
  void enterOuterAlt(antlr4::ParserRuleContext *, size_t) final {}
  size_t getState() const { return State; }
  void setState(size_t Next) { State = Next; }

  template <typename Action> struct Finally {
    Action Run;
    ~Finally() { Run(); }
  };
  template <typename Action> static Finally<Action> finally(Action Run) {
    return {Run};
  }

  ParserBase *const _input = this, *const _errHandler = this;
  ParserBase &_tracker = *this;
  size_t Lookahead = 0;

private:
  size_t State = 0;
};
// NOLINTEND(readability-identifier-naming)

} // namespace fvs

#endif // FVS_LIB_FRONTEND_PARSERBASE_H
